import numpy
import pytest

import tenfoot
from peers.processes import eventually


def press(device, keys):
    for key in keys.split():
        device.press(f"KEY_{key}", interpress_delay_secs=0)
    return device.demo.state()


def test_the_keyboard_has_shift_and_symbols(demo):
    assert press(demo, "SEARCH OK UP OK DOWN OK UP RIGHT OK DOWN OK").search_text == "aA#"


def test_buying_and_the_factory_reset(demo):
    assert press(demo, "DOWN OK RIGHT RIGHT OK").dialog == "Confirm purchase"
    assert press(demo, "RIGHT OK").purchases == ["Northern Lights"]
    assert press(demo, "SETUP OK DOWN OK").settings["High dynamic range"] == "Off"

    state = press(demo, "BACK DOWN DOWN DOWN DOWN DOWN OK DOWN DOWN DOWN DOWN OK RIGHT OK")
    assert (state.factory_resets, state.purchases, state.signal) == (1, [], False)
    assert state.settings["High dynamic range"] == "On"


def test_the_second_firmware_differs():
    labels = [press(tenfoot.Device(f"demo:firmware={number}"), "SETUP DOWN").focus for number in (1, 2)]
    assert labels == ["Sound", "Audio"]


@pytest.mark.parametrize("theme", ["fill", "outline", "enlarge", "text"])
@pytest.mark.parametrize("shade", ["dark", "light"])
def test_each_theme_shows_the_focus_where_the_box_says_it_is(theme, shade):
    device = tenfoot.Device(f"demo:theme={theme},shade={shade},clock=20:15")
    assert (numpy.median(device.get_frame()) > 128) == (shade == "light")
    before, old = device.get_frame(), device.demo.state().focus_region
    after, new = device.press_and_wait("KEY_DOWN", stable_secs=0.5).frame, device.demo.state().focus_region
    changed = tenfoot.Frame(numpy.abs(after.astype(int) - before).max(axis=2) > 40)
    assert tenfoot.crop(changed, new.dilate(10)).any()
    changed[old.dilate(10).to_slice()] = changed[new.dilate(10).to_slice()] = False
    assert not changed.any()


@pytest.mark.parametrize(
    ("start", "keys", "labels"),
    [
        ("SETUP", "DOWN DOWN UP", ["Sound", "Network", "Sound"]),
        (
            "DOWN",
            "RIGHT DOWN RIGHT UP",
            ["The Long Harbour", "Orbit Nine", "Coast to Coast", "The Long Harbour"],
        ),
    ],
)
def test_items_scroll_under_a_fixed_focus(start, keys, labels):
    device = tenfoot.Device("demo:scroll=fixed")
    place = press(device, start).focus_region
    states = [press(device, key) for key in keys.split()]
    assert [(state.focus, state.focus_region) for state in states] == [(label, place) for label in labels]
    caption = place.replace(y=place.bottom - 50, right=place.x + 216)
    assert eventually(lambda: device.ocr(region=caption) == labels[-1])


@pytest.mark.parametrize(
    ("key", "region"),
    [
        pytest.param("HOME", tenfoot.Region(640, 32, 440, 40), id="marquee"),
        pytest.param("SEARCH", tenfoot.Region(80, 120, 600, 48), id="cursor"),
        pytest.param("SETUP", tenfoot.Region(896, 112, 320, 180), id="video beside"),
        pytest.param("SETUP", tenfoot.Region(0, 600, 1280, 120), id="video behind"),
    ],
)
def test_a_restless_box_moves_by_itself(key, region):
    device = tenfoot.Device("demo:restless=1,clock=20:15")
    pressed = press(device, key).keys[-1]["time"]
    eventually(lambda: device.get_frame().time > pressed + 1)
    first, end = tenfoot.crop(device.get_frame(), region), device.demo.state().animation_end_time
    assert eventually(lambda: not numpy.array_equal(tenfoot.crop(device.get_frame(), region), first))
    assert device.demo.state().animation_end_time == end


def test_it_acts_twice_on_some_keys():
    assert press(tenfoot.Device("demo:double=1"), "RIGHT").focus == "Store"

    state = press(tenfoot.Device("demo:double=0.3,drop=0.2"), "SEARCH " * 10 + "OK " * 25)
    times = [1 - key["dropped"] + key["doubled"] for key in state.keys[10:]]
    assert set(times) == {0, 1, 2}
    assert state.search_text == "a" * sum(times)


def test_it_drops_the_same_keys_for_the_same_seed():
    def dropped():
        return [key["dropped"] for key in press(tenfoot.Device("demo:drop=0.3,seed=4"), "INFO " * 100).keys]

    assert dropped() == dropped()
    assert 15 < sum(dropped()) < 45


def test_it_lags_on_request(demo):
    demo.demo.set(lag=0.5)
    transition = demo.press_and_wait("KEY_RIGHT", stable_secs=0.3)
    assert transition.animation_start_time - demo.demo.state().keys[-1]["time"] >= 0.5


def test_noise_changes_pixels_but_is_not_motion(demo):
    demo.demo.set(noise=0.5)
    first = demo.get_frame()
    assert eventually(lambda: not numpy.array_equal(demo.get_frame(), first))
    assert not demo.press_and_wait("KEY_INFO", timeout_secs=0.5).started


def test_a_held_key_repeats(demo):
    press(demo, "EPG")
    with demo.pressing("KEY_DOWN") as keypress:
        assert keypress.end_time is None
        eventually(lambda: demo.demo.state().focus == "Silver Street")
    assert demo.demo.state().held_key is None
    assert keypress.end_time > keypress.start_time


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("thme=fill", 'did you mean "theme"'),
        ("theme=outlin", 'did you mean "outline"'),
        ("drop=2", "0 to 1"),
        ("double=-1", "0 to 1"),
        ("shade=ligt", 'did you mean "light"'),
    ],
)
def test_a_bad_option_names_the_cause(options, message):
    with pytest.raises((tenfoot.ConfigurationError, ValueError), match=message):
        tenfoot.Device(f"demo:{options}")
