// Many parts side by side in one launch. A thread finds its part once and walks down it, filling the tile in shared
// memory, which then leaves in whole chunks.
#include "cuda/kernels/tile_writing.cuh"

namespace {

// On a multiprocessor. Turing's hold only 1024 threads.
#if __CUDA_ARCH__ >= 800
constexpr int MOST_BLOCKS = 6;
#else
constexpr int MOST_BLOCKS = 4;
#endif

template <int CAPACITY> struct Parts {
    int count;
    int64_t starts[CAPACITY + 1];
    mki_join_source sources[CAPACITY];

    __device__ int holding(int64_t place) const {
        int part = 0;
        for (int left = count; left > 1; left -= left / 2)
            if (starts[part + left / 2] <= place) part += left / 2;
        return part;
    }
};

// Elements too narrow for an asynchronous copy are loaded by the handful, so that many are in flight together.
template <class T> __device__ void walk(const char *from, int64_t from_step, char *to, int to_step, int count) {
    if constexpr (sizeof(T) >= 4) {
#pragma unroll 4
        for (int i = 0; i < count; i++, from += from_step, to += to_step) start_fetching<T>(to, from);
    } else {
        constexpr int HANDFUL = 24;
        auto take = [&](int wanted) {
            T held[HANDFUL];
#pragma unroll
            for (int i = 0; i < HANDFUL; i++, from += from_step)
                if (i < wanted) held[i] = *reinterpret_cast<const T *>(from);
#pragma unroll
            for (int i = 0; i < HANDFUL; i++, to += to_step)
                if (i < wanted) *reinterpret_cast<T *>(to) = held[i];
        };
        for (; count >= HANDFUL; count -= HANDFUL) take(HANDFUL);
        if (count > 0) take(count);
    }
}

// finish_fetching() completes the reading.
template <class T, int CAPACITY>
__device__ void read_parts(const mki_join_tiling &join, const Parts<CAPACITY> &parts, const Tile &tile, char *shared) {
    const mki_tile_axis *axes = join.tiling.axes;
    int walkers = int(join.walkers.value), columns = pick(tile.counts, join.joined), part = -1;
    int64_t tile_start = pick(tile.first, join.joined);
#pragma unroll 1
    for (int slot = int(threadIdx.x); slot < columns * walkers; slot += int(blockDim.x)) {
        int step = slot, column = split_off(step, join.walkers);
        if (parts.starts[part + 1] <= tile_start + column) part = parts.holding(tile_start + column);
        const mki_join_source &source = parts.sources[part];
        if (walkers > 1 && mki_abs(source.strides[0]) < mki_abs(source.strides[1])) { // follow the part's own order
            int first = int(mki_max(parts.starts[part] - tile_start, 0));
            uint32_t width = uint32_t(mki_min(parts.starts[part + 1] - tile_start, columns)) - first;
            uint32_t rank = slot - first * walkers;
            column = first + int(rank % width);
            step = int(rank / width);
        }
        const char *from = source.data + (tile_start + column - parts.starts[part]) * source.strides[0] +
                           (pick(tile.first, join.walked) + step) * source.strides[1] +
                           pick(tile.first, join.third) * source.strides[2];
        char *to = shared + column * axes[join.joined].pitch + step * axes[join.walked].pitch;
        int ahead = pick(tile.counts, join.walked) - step + walkers - 1, count = split_off(ahead, join.walkers);
#pragma unroll 1
        for (int left = pick(tile.counts, join.third); left > 0; left--) {
            walk<T>(from, walkers * source.strides[1], to, walkers * axes[join.walked].pitch, count);
            from += source.strides[2];
            to += axes[join.third].pitch;
        }
    }
}

template <class T, int CAPACITY>
__global__ void __launch_bounds__(MKI_TILE_THREADS, sizeof(T) >= 4 ? MOST_BLOCKS : 4)
    join_tile(const __grid_constant__ mki_join_tiling join, const __grid_constant__ Parts<CAPACITY> parts) {
    extern __shared__ __align__(128) char shared[];
    Tile tile = Tile::of_block(join.tiling);
    ptx::follow_previous_kernel();
    read_parts<T>(join, parts, tile, shared);
    finish_fetching();
    write_tile<T, T, Gather::RUN>(join.tiling, tile, shared);
}

// A launch takes longer the more parameters it has.
template <int CAPACITY>
cudaError_t launch_join(const mki_queue *queue, const mki_join_tiling &join, const mki_part_list &list) {
    Parts<CAPACITY> parts;
    parts.count = list.count;
    memcpy(parts.starts, list.starts, (list.count + 1) * sizeof *list.starts);
    memcpy(parts.sources, list.sources, list.count * sizeof *list.sources);
    return with_bits(join.tiling.to_size, [&](auto bits) {
        return launch<join_tile<decltype(bits), CAPACITY>>(queue, grid_of_tiles(join.tiling), join, parts);
    });
}

} // namespace

cudaError_t mki_launch_join(const mki_queue *queue, const mki_join_tiling *join, const mki_part_list *list) {
    return list->count <= MKI_FEW_PARTS ? launch_join<MKI_FEW_PARTS>(queue, *join, *list)
                                        : launch_join<MKI_MOST_PARTS>(queue, *join, *list);
}
