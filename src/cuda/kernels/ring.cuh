// A place in a ring of stages, with the parity of the barriers' phase on this lap.
#pragma once

template <int STAGES> struct RingPlace {
    int stage = 0, phase = 0;

    __device__ RingPlace next() const {
        return stage == STAGES - 1 ? RingPlace{0, phase ^ 1} : RingPlace{stage + 1, phase};
    }
    __device__ void advance() {
        if (++stage == STAGES) stage = 0, phase ^= 1;
    }
};
