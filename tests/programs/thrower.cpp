// Throws through a watched call.
#include <cstdio>

extern "C" int cudnnSetCallback(void (*callback)());

int main()
{
    try {
        cudnnSetCallback([] { throw 7; });
    } catch (int thrown) {
        std::printf("caught %d\n", thrown);
    }
}
