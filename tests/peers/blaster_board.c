/* An Arduino Nano in simavr: blaster_board FIRMWARE.elf PINS_FILE LIGHT_FD
 *
 * Standard input and output are its serial line. PINS_FILE gets a 64-bit `cycle << 4 | outputs` for each change
 * of the outputs, and every 10 ms. LIGHT_FD gives the receiver 32-bit microseconds: pulse, space, and so on.
 * It runs no faster than the wall clock, and may run slower.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include <simavr/avr_ioport.h>
#include <simavr/avr_uart.h>
#include <simavr/sim_avr.h>
#include <simavr/sim_elf.h>

enum { MICROSECOND = 16, MILLISECOND = 16000, BYTE_CYCLES = 1500, FIRST_PIN = 2 };

static avr_t *avr;
static FILE *pins_file;
static int serial_out, light_fd;
static unsigned outputs;

static void record(void) {
    uint64_t word = avr->cycle << 4 | outputs;
    fwrite(&word, sizeof word, 1, pins_file);
}

static void on_port(avr_irq_t *irq, uint32_t port, void *unused) {
    avr_ioport_state_t state;
    avr_ioctl(avr, AVR_IOCTL_IOPORT_GETSTATE('D'), &state);
    outputs = (port & state.ddr) >> FIRST_PIN & 15;
    record();
}

static avr_cycle_count_t heartbeat(avr_t *avr, avr_cycle_count_t when, void *unused) {
    record();
    fflush(pins_file);
    return when + 10 * MILLISECOND;
}

static void on_byte(avr_irq_t *irq, uint32_t value, void *unused) {
    uint8_t byte = value;
    /* Whoever has this byte may look at the pins next. */
    fflush(pins_file);
    if (write(serial_out, &byte, 1) != 1)
        exit(0);
}

static avr_cycle_count_t feed_serial(avr_t *avr, avr_cycle_count_t when, void *unused) {
    uint8_t byte;
    ssize_t count = read(STDIN_FILENO, &byte, 1);
    if (count == 0)
        exit(0);
    if (count < 0)
        return when + MILLISECOND / 2;
    avr_raise_irq(avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), UART_IRQ_INPUT), byte);
    return when + BYTE_CYCLES;
}

static avr_cycle_count_t feed_light(avr_t *avr, avr_cycle_count_t when, void *unused) {
    static int lit;
    uint32_t micros;
    if (read(light_fd, &micros, sizeof micros) != sizeof micros)
        return when + 5 * MILLISECOND;
    lit = !lit;
    avr_ioport_external_t pull = {.name = 'B', .mask = 1, .value = !lit};
    avr_ioctl(avr, AVR_IOCTL_IOPORT_SET_EXTERNAL('B'), &pull);
    avr_raise_irq(avr_io_getirq(avr, AVR_IOCTL_IOPORT_GETIRQ('B'), 0), !lit);
    return when + (avr_cycle_count_t)micros * MICROSECOND;
}

/* Time that is lost is not made up, or the host would seem to fall silent. */
static avr_cycle_count_t pace(avr_t *avr, avr_cycle_count_t when, void *unused) {
    static int64_t due;
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    int64_t now = clock.tv_sec * 1000000LL + clock.tv_nsec / 1000;
    due += 1000;
    if (due > now)
        usleep(due - now);
    else if (now - due > 5000)
        due = now - 5000;
    return when + MILLISECOND;
}

static void skip_sleep(avr_t *avr, avr_cycle_count_t cycles) {}

int main(int argc, char **argv) {
    /* simavr prints to standard output. */
    serial_out = dup(STDOUT_FILENO);
    elf_firmware_t firmware = {0};
    if (argc != 4 || !freopen("/dev/null", "w", stdout) || elf_read_firmware(argv[1], &firmware) ||
        !(pins_file = fopen(argv[2], "w")))
        return 2;
    light_fd = atoi(argv[3]);
    fcntl(light_fd, F_SETFL, O_NONBLOCK);
    fcntl(STDIN_FILENO, F_SETFL, O_NONBLOCK);

    avr = avr_make_mcu_by_name("atmega328p");
    avr_init(avr);
    firmware.frequency = 1000 * MILLISECOND;
    avr_load_firmware(avr, &firmware);
    avr->sleep = skip_sleep;
    uint32_t no_flags = 0;
    avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS('0'), &no_flags);

    avr_irq_register_notify(avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), UART_IRQ_OUTPUT), on_byte, NULL);
    avr_irq_register_notify(avr_io_getirq(avr, AVR_IOCTL_IOPORT_GETIRQ('D'), IOPORT_IRQ_REG_PORT), on_port, NULL);
    avr_cycle_timer_t timers[] = {heartbeat, feed_serial, feed_light, pace};
    for (int index = 0; index < 4; index++)
        avr_cycle_timer_register(avr, MILLISECOND, timers[index], NULL);

    while (avr_run(avr) != cpu_Crashed && avr->state != cpu_Done) {}
    return 1;
}
