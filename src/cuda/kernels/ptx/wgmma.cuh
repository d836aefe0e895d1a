// Hopper's asynchronous tensor-core products, issued by four warps together.
#pragma once
#include <cstdint>

namespace ptx {

constexpr int WARPGROUP = 128;

// Names an unswizzled operand in shared memory: blocks of 8 lines by 16 bytes, adjacent from line to line and
// `plane_bytes` apart along k. This is a descriptor's lower half, and adding 1 moves it 16 bytes on.
// The upper half is always 8, for the 128 bytes from one block of lines to the next.
__device__ inline uint32_t describe_operand(uint32_t address, int plane_bytes) {
    return (address & 0x3ffff) >> 4 | uint32_t(plane_bytes >> 4) << 16;
}

// Orders earlier register accesses before the products that follow.
__device__ inline void wgmma_fence() {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

__device__ inline void wgmma_commit() {
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

template <int STILL_RUNNING> __device__ inline void wgmma_wait() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(STILL_RUNNING) : "memory");
}

// Reads an accumulator after a wait; without this the compiler may move the read above it.
__device__ inline float settled(float &accumulator) {
    asm volatile("" : "+f"(accumulator));
    return accumulator;
}

__device__ inline uint32_t settled(uint32_t &accumulator) {
    asm volatile("" : "+r"(accumulator));
    return accumulator;
}

#define MKI_TEN(t) "%" #t "0,%" #t "1,%" #t "2,%" #t "3,%" #t "4,%" #t "5,%" #t "6,%" #t "7,%" #t "8,%" #t "9,"
#define MKI_BITS_OF_A                                                                                                  \
    "r"(__float_as_uint(a[0])), "r"(__float_as_uint(a[1])), "r"(__float_as_uint(a[2])), "r"(__float_as_uint(a[3]))
#define MKI_4(kind, i) kind(d[i]), kind(d[(i) + 1]), kind(d[(i) + 2]), kind(d[(i) + 3])
#define MKI_16(kind, i) MKI_4(kind, i), MKI_4(kind, (i) + 4), MKI_4(kind, (i) + 8), MKI_4(kind, (i) + 12)
#define MKI_64(kind, i) MKI_16(kind, i), MKI_16(kind, (i) + 16), MKI_16(kind, (i) + 32), MKI_16(kind, (i) + 48)

// d (64 x 128) = a (64 x 16) * b (16 x 128), plus d if `accumulate`. Element i of lane l in warp w is at
// row 16 w + l / 4 + 8 (i / 2 % 2) and column 8 (i / 4) + 2 (l % 4) + i % 2.
__device__ inline void wgmma_f16(float (&d)[64], uint32_t a, uint32_t b, bool accumulate) {
    asm volatile("{ .reg .pred keep;\n setp.ne.b32 keep, %66, 0;\n"
                 ".reg .b64 a, b;\n mov.b64 a, {%64, 8};\n mov.b64 b, {%65, 8};\n"
                 "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {" MKI_TEN() MKI_TEN(1) MKI_TEN(2) MKI_TEN(3)
                     MKI_TEN(4) MKI_TEN(5) "%60,%61,%62,%63}, a, b, keep, 1, 1, 0, 0; }"
                 : MKI_64("+f", 0)
                 : "r"(a), "r"(b), "r"(int(accumulate)));
}

// d (64 x 128) = a (64 x 8) * b (8 x 128) in TF32, plus d if `accumulate`. Element i of a, in lane l of warp w, is at
// row 16 w + l / 4 + 8 (i % 2) and k = l % 4 + 4 (i / 2).
__device__ inline void wgmma_tf32(float (&d)[64], const float (&a)[4], uint32_t b, bool accumulate) {
    asm volatile("{ .reg .pred keep;\n setp.ne.b32 keep, %69, 0;\n .reg .b64 b;\n mov.b64 b, {%68, 8};\n"
                 "wgmma.mma_async.sync.aligned.m64n128k8.f32.tf32.tf32 {" MKI_TEN() MKI_TEN(1) MKI_TEN(2) MKI_TEN(3)
                     MKI_TEN(4) MKI_TEN(5) "%60,%61,%62,%63}, {%64,%65,%66,%67}, b, keep, 1, 1; }"
                 : MKI_64("+f", 0)
                 : MKI_BITS_OF_A, "r"(b), "r"(int(accumulate)));
}

__device__ inline void wgmma_tf32(float (&d)[32], const float (&a)[4], uint32_t b, bool accumulate) {
    asm volatile("{ .reg .pred keep;\n setp.ne.b32 keep, %37, 0;\n .reg .b64 b;\n mov.b64 b, {%36, 8};\n"
                 "wgmma.mma_async.sync.aligned.m64n64k8.f32.tf32.tf32 {" MKI_TEN() MKI_TEN(1)
                     MKI_TEN(2) "%30,%31}, {%32,%33,%34,%35}, b, keep, 1, 1; }"
                 : MKI_16("+f", 0), MKI_16("+f", 16)
                 : MKI_BITS_OF_A, "r"(b), "r"(int(accumulate)));
}

#undef MKI_BITS_OF_A
// The same for unsigned bytes: d (64 x 256) = a (64 x 32) * b (32 x 256), with no rounding.
__device__ inline void wgmma_u8(uint32_t (&d)[128], uint32_t a, uint32_t b, bool accumulate) {
    asm volatile("{ .reg .pred keep;\n setp.ne.b32 keep, %130, 0;\n"
                 ".reg .b64 a, b;\n mov.b64 a, {%128, 8};\n mov.b64 b, {%129, 8};\n"
                 "wgmma.mma_async.sync.aligned.m64n256k32.s32.u8.u8 {" MKI_TEN() MKI_TEN(1) MKI_TEN(2) MKI_TEN(3)
                     MKI_TEN(4) MKI_TEN(5) MKI_TEN(6) MKI_TEN(7) MKI_TEN(8) MKI_TEN(9) MKI_TEN(10)
                         MKI_TEN(11) "%120,%121,%122,%123,%124,%125,%126,%127}, a, b, keep; }"
                 : MKI_64("+r", 0), MKI_64("+r", 64)
                 : "r"(a), "r"(b), "r"(int(accumulate)));
}

#undef MKI_TEN
#undef MKI_4
#undef MKI_16
#undef MKI_64

} // namespace ptx
