"""What every remote promises. Starting a peer takes longer than the checks, so each test makes several."""

import time

import pytest

import tenfoot
from peers.kodi_events import passed_in_a_namespace
from peers.processes import eventually
from peers.rigs import RIGS

SLOW_TO_START = {"androidtv", "appletv", "blaster", "kodi", "lg", "samsungtv"}
SLOW_TO_GIVE_UP = {"irnetbox"}


def over(names, slow):
    cases = [pytest.param(name, marks=[pytest.mark.slow] * (name in slow)) for name in names]
    return pytest.mark.parametrize("name", cases)


def check(request, name, *promises):
    if name == "kodi" and passed_in_a_namespace(request):
        return
    with RIGS[name]() as rig:
        for promise in promises:
            promise(rig)


@over(RIGS, SLOW_TO_START)
def test_keys(request, name):
    check(request, name, arrive_once_and_in_order, names_ignore_case, unknown_keys_stay_here, holds_end)


@over([name for name in RIGS if name != "demo"], SLOW_TO_START | SLOW_TO_GIVE_UP)
def test_failures(request, name):
    check(request, name, a_dead_peer_fails_and_works_once_it_is_back, a_lost_answer_is_no_reason_to_repeat)


def press(rig, *keys):
    """Checks that these arrive, and nothing else."""
    expected = rig.presses() + [key.upper() for key in keys]
    for key in keys:
        rig.device.press(key, interpress_delay_secs=0)
    eventually(lambda: len(rig.presses()) >= len(expected))
    assert rig.presses() == expected


def nothing_came_since(rig, before):
    """A later key shows that none is still on its way."""
    press(rig, "KEY_OK")
    assert rig.presses() == [*before, "KEY_OK"]


def arrive_once_and_in_order(rig):
    press(rig, "KEY_UP", "KEY_UP", "KEY_DOWN", "KEY_OK", "KEY_DOWN")


def names_ignore_case(rig):
    press(rig, "key_up", "Key_Ok")


def unknown_keys_stay_here(rig):
    if rig.unknown_key == "sends":
        return press(rig, "KEY_DWON")
    before = rig.presses()
    with pytest.raises(tenfoot.UnknownKey, match="KEY_DWON") as raised:
        rig.device.press("KEY_DWON", interpress_delay_secs=0)
    assert ('did you mean "KEY_DOWN"' in str(raised.value)) == (rig.unknown_key == "suggests")
    nothing_came_since(rig, before)


def holds_end(rig):
    before = rig.presses()
    if not rig.hold:
        with pytest.raises(tenfoot.ConfigurationError, match="cannot hold keys down"):
            rig.device.press("KEY_DOWN", interpress_delay_secs=0, hold_secs=0.1)
        return nothing_came_since(rig, before)

    with rig.device.pressing("KEY_DOWN", interpress_delay_secs=0):
        lasting = ["KEY_DOWN"] if rig.hold == "up" else [rig.hold] * 2
        eventually(lambda: rig.events()[-len(lasting) :] == lasting)
    if rig.hold == "up":
        eventually(lambda: rig.events()[-2:] == ["KEY_DOWN", "up"])
    else:

        def has_stopped():
            earlier = rig.events()
            time.sleep(0.3)
            return rig.events() == earlier

        eventually(has_stopped, timeout_secs=5)
    assert rig.hold == "KEY_DOWN" or rig.presses() == [*before, "KEY_DOWN"]
    press(rig, "KEY_OK")


def a_dead_peer_fails_and_works_once_it_is_back(rig):
    press(rig, "KEY_UP")
    rig.switch_off()
    with pytest.raises(tenfoot.RemoteError, match=rig.remedy):
        rig.device.press("KEY_DOWN", interpress_delay_secs=0)
    if rig.hold:
        with pytest.raises(tenfoot.RemoteError, match=rig.remedy):
            rig.device.press("KEY_DOWN", interpress_delay_secs=0, hold_secs=0.1)
    rig.switch_on()
    nothing_came_since(rig, ["KEY_UP"])


def a_lost_answer_is_no_reason_to_repeat(rig):
    if not rig.lose_next_answer:
        return
    expected = rig.presses() + ["KEY_DOWN"] * rig.lost_key_arrives
    mend = rig.lose_next_answer()
    with pytest.raises(tenfoot.RemoteError):
        rig.device.press("KEY_DOWN", interpress_delay_secs=0)
    if mend:
        mend()
    eventually(lambda: len(rig.presses()) >= len(expected))
    nothing_came_since(rig, expected)
