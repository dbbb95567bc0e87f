/* Prints a line for each signal that it gets, until its input ends. */
#include <signal.h>
#include <unistd.h>

static void print(int signal) {
    char line[] = {'<', '0' + signal / 10, '0' + signal % 10, '>', '\n'};
    write(1, line, sizeof line);
}

int main(void) {
    struct sigaction action = {.sa_handler = print, .sa_flags = SA_RESTART};
    for (int signal = 1; signal <= SIGRTMAX; signal++) {
        sigaction(signal, &action, 0);
    }
    write(1, "ready\n", 6);
    for (char byte; read(0, &byte, 1) > 0;) {}
    return 0;
}
