// glibc's functions, which run one lane at a time. They serve only where no vector code would pay.
#pragma once

#define BOOTH_HOST extern "C" __attribute__((const, nothrow))

BOOTH_HOST double __booth_host_sin(double x);
BOOTH_HOST double __booth_host_cos(double x);
BOOTH_HOST double __booth_host_tan(double x);
BOOTH_HOST double __booth_host_fmod(double x, double y);
BOOTH_HOST double __booth_host_jn(int order, double x);
BOOTH_HOST double __booth_host_yn(int order, double x);
