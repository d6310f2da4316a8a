#include "launch/terminal.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

static pid_t foreground_program;
static struct termios saved_modes;
static bool has_saved_modes;

static int open_terminal(void)
{
    return open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static bool move_foreground(pid_t from, pid_t to)
{
    int terminal = open_terminal();
    if (terminal < 0)
        return false;
    bool moved = tcgetpgrp(terminal) == from && tcsetpgrp(terminal, to) == 0;
    close(terminal);
    return moved;
}

bool terminal_should_follow(void)
{
    struct stat output;
    if (getpgrp() != getpid() || (fstat(STDOUT_FILENO, &output) == 0 && S_ISFIFO(output.st_mode)))
        return false;
    int terminal = open_terminal();
    return terminal >= 0 && close(terminal) == 0;
}

void terminal_follow(pid_t program)
{
    if (getpgid(program) != program || !move_foreground(getpgrp(), program))
        return;
    foreground_program = program;
    /* A process that read from the terminal while in the background was stopped by SIGTTIN. */
    killpg(program, SIGCONT);
}

void terminal_take_back(void)
{
    if (foreground_program)
        move_foreground(foreground_program, getpgrp());
}

/* -1 if we must not touch its modes, because a pager or another foreground job is using it. */
static int open_own_terminal(void)
{
    int terminal = terminal_should_follow() ? open_terminal() : -1;
    if (terminal < 0 || tcgetpgrp(terminal) == getpgrp())
        return terminal;
    close(terminal);
    return -1;
}

void terminal_save_modes(void)
{
    int terminal = open_own_terminal();
    if (terminal < 0)
        return;
    has_saved_modes = tcgetattr(terminal, &saved_modes) == 0;
    close(terminal);
}

void terminal_restore_modes(void)
{
    int terminal = has_saved_modes ? open_own_terminal() : -1;
    if (terminal < 0)
        return;
    tcsetattr(terminal, TCSANOW, &saved_modes);
    close(terminal);
}
