"""Launch shapes and inputs of the kernels in this folder. Every kernel writes `out`."""
import numpy as np

rng = np.random.default_rng(2)
i32, u32, f32, u8 = np.int32, np.uint32, np.float32, np.uint8


def real(n):
    return rng.uniform(-1, 1, n).astype(f32)


def whole(n, end, dtype=i32):
    return rng.integers(0, end, n).astype(dtype)


def out(n, dtype=f32):
    return np.zeros(n, dtype)


M = 1 << 20
# name: () -> (threads, block, arguments in the kernel's order)
CASES = {
    "gridsum": lambda: ([128 * 256], [256], dict(n=i32(8 * M - 5), x=real(8 * M), y=real(8 * M), out=out(128))),
    "gridscale": lambda: ([80 * 256], [256], dict(n=u32(4 * M - 5), a=f32(3), x=real(4 * M), out=out(4 * M))),
    "particles": lambda: ([M // 4], [128], dict(dt=f32(0.1), position=real(M), velocity=real(M), out=out(M))),
    "gray": lambda: ([2 * M], [256], dict(n=i32(2 * M), rgb=whole(6 * M, 256, u8), out=out(2 * M, u8))),
    "cmul": lambda: ([M // 2], [256], dict(n=i32(M // 2), a=real(M), b=real(M), out=out(M))),
    "gemv": lambda: ([1920], [64], dict(n=i32(1920), a=real(1920**2), x=real(1920), out=out(1920))),
    "colsum": lambda: ([2560], [256], dict(n=i32(2560), a=real(2560**2), out=out(2560))),
    "bitonic": lambda: ([M // 4], [256], dict(x=whole(M // 4, M), out=out(M // 4, i32))),
    "stencil3": lambda: ([160, 160], [32, 4], dict(n=i32(160), x=real(160**3), out=out(160**3))),
    "life": lambda: ([1200**2], [128], dict(n=i32(1200), x=whole(1200**2, 2, u8), out=out(1200**2, u8))),
    "search": lambda: ([M // 4], [256], dict(n=i32(50000), sorted=np.sort(whole(50000, M)), keys=whole(M // 4, M), out=out(M // 4, i32))),
    "kmeans": lambda: ([M // 16], [128], dict(k=i32(16), dims=i32(20), points=real(20 * M // 16), centres=real(320), out=out(M // 16, i32))),
    "hash": lambda: ([M // 4], [256], dict(rounds=i32(40), x=whole(M // 4, 1 << 62, np.uint64), out=out(M // 4, u32))),
    "fft": lambda: ([M // 4], [256], dict(x=real(M), out=out(M))),
    "sgemm4": lambda: ([192, 192], [16, 16], dict(n=i32(768), a=real(768**2), b=real(768**2), out=out(768**2))),
    "blelloch": lambda: ([M], [256], dict(x=whole(2 * M, 99), out=out(2 * M, i32))),
    "gelu": lambda: ([2 * M], [256], dict(n=i32(2 * M), x=4 * real(2 * M), out=out(2 * M))),
    "sobel": lambda: ([2000, 2000], [16, 16], dict(n=u32(2000), x=whole(2000**2, 256, u8), out=out(2000**2, u8))),
    "flip": lambda: ([1504, 1504], [16, 16], dict(n=i32(1500), x=real(1500**2), out=out(1500**2))),
    "median": lambda: ([M // 8], [128], dict(n=i32(M // 8), x=real(M // 8), out=out(M // 8))),
}

# Rounding decides a branch in these, so this share of their elements may differ between devices.
MAY_DIFFER = {"kmeans": 0.001}
