// A failed assert ends the launch with U4095. Like C's, this file may be included again.
#pragma clang system_header

#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) ((__VA_ARGS__) ? (void)0 : __booth_assert("assertion failed: " #__VA_ARGS__))
#endif
