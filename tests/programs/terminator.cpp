/* Writes to each of C++'s error streams, and then leaves an exception uncaught. */
#include <iostream>
#include <stdexcept>
#include <sys/resource.h>

int main(int argc, char **)
{
    const rlimit no_core = {0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    /* The streams then write to the descriptor themselves, not through stdio. */
    if (argc > 1)
        std::ios::sync_with_stdio(false);
    std::cerr << "cerr " << 1.5 << '\n';
    std::clog << "clog" << std::string(2000, '.') << std::endl;
    throw std::runtime_error("uncaught");
}
