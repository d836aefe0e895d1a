// Writing a tile out of shared memory: a thread gathers the elements of one aligned chunk and stores it whole.
#pragma once
#include "cuda/kernels/elements.cuh"
#include "cuda/kernels/tile.cuh"

// How a line's elements lie in shared memory. The last serves every tile; narrow elements need the cheaper ones.
enum class Gather { RUN, STRAIGHT, ONE_WRAP, TWO_WRAPS };

// Calls visit with the cheapest way that serves, as a std::integral_constant.
template <class From, class To, class Visit> cudaError_t with_gather(const mki_copy_tiling &tiling, Visit visit) {
    if constexpr (std::is_same_v<From, To> && sizeof(To) <= 4) {
        const int *jumps = tiling.writing.wrap_jumps;
        if (jumps[0] == 0 && jumps[1] == 0 && tiling.axes[0].pitch == sizeof(To))
            return visit(std::integral_constant<Gather, Gather::RUN>());
        if (jumps[0] == 0 && jumps[1] == 0) return visit(std::integral_constant<Gather, Gather::STRAIGHT>());
        if (jumps[1] == 0) return visit(std::integral_constant<Gather, Gather::ONE_WRAP>());
    }
    return visit(std::integral_constant<Gather, Gather::TWO_WRAPS>());
}

template <class From, class To, Gather GATHER> struct SharedLine {
    static constexpr int PER_CHUNK = MKI_COPY_CHUNK / sizeof(To);

    const mki_copy_tiling &tiling;
    const char *shared;
    int origin;

    __device__ int place_of(int element) const {
        constexpr int WRAPS = GATHER == Gather::TWO_WRAPS ? 2 : GATHER == Gather::ONE_WRAP;
        int place = origin + element * tiling.axes[0].pitch;
#pragma unroll
        for (int i = 0; i < WRAPS; i++)
            place += int(__umulhi(2 * element, tiling.writing.wrap_reciprocals[i])) * tiling.writing.wrap_jumps[i];
        return place;
    }

    template <class T> __device__ T load(int place) const {
        return *reinterpret_cast<const T *>(shared + swizzled(tiling, place));
    }

    __device__ To element(int index) const {
        return convert<To>(load<From>(place_of(index)));
    }

    __device__ uint4 shifted_run(int place) const {
        int shift = place & (MKI_COPY_CHUNK - 1);
        uint4 low = load<uint4>(place - shift);
        if (shift == 0) return low;
        uint4 high = load<uint4>(place - shift + MKI_COPY_CHUNK);
        uint32_t words[] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
#pragma unroll
        for (int i = 0; i < 6; i++) words[i] = shift & 8 ? words[i + 2] : words[i];
#pragma unroll
        for (int i = 0; i < 5; i++) words[i] = shift & 4 ? words[i + 1] : words[i];
#pragma unroll
        for (int i = 0; i < 4; i++) words[i] = __funnelshift_r(words[i], words[i + 1], 8 * shift);
        return {words[0], words[1], words[2], words[3]};
    }

    __device__ uint4 gathered(int first) const {
        To elements[PER_CHUNK];
#pragma unroll
        for (int i = 0; i < PER_CHUNK; i++) elements[i] = element(first + i);
        uint4 bits;
        memcpy(&bits, elements, sizeof bits);
        return bits;
    }

    __device__ uint4 chunk(int first) const {
        return GATHER == Gather::RUN ? shifted_run(place_of(first)) : gathered(first);
    }
};

// The lines of `to` that a tile holds. Their elements are numbered from the start of the halo.
struct OutputLines {
    int inner, outer, length;

    __device__ OutputLines(const mki_copy_tiling &tiling, const Tile &tile) {
        int axes = tiling.writing.line_axes;
        inner = axes > 1 ? 1 : tile.counts[1];
        outer = axes > 2 ? 1 : tile.counts[2];
        length = tile.counts[0] * (axes > 1 ? tile.counts[1] : 1) * (axes > 2 ? tile.counts[2] : 1);
    }
};

__device__ inline char *output_line(const mki_copy_tiling &tiling, const Tile &tile, uint32_t inner, uint32_t outer) {
    return tile.to + inner * tiling.axes[1].to_stride + outer * tiling.axes[2].to_stride;
}

// Fetches the sectors that a line only partly covers.
__device__ inline void prefetch_line_ends(const mki_copy_tiling &tiling, const Tile &tile) {
    const OutputLines lines(tiling, tile);
    for (int slot = int(threadIdx.x); slot < 2 * int(tiling.writing.lines.value); slot += int(blockDim.x)) {
        int inner = slot / 2, outer = split_off(inner, tiling.writing.inner_lines);
        const char *edge = output_line(tiling, tile, inner, outer) + slot % 2 * lines.length * tiling.to_size;
        if (inner < lines.inner && outer < lines.outer && uintptr_t(edge) % MKI_SECTOR != 0)
            ptx::prefetch_to_l2(edge - slot % 2);
    }
}

// A line of `to`, in aligned chunks. Those at its ends may be ragged.
template <class From, class To, Gather GATHER> struct ChunkedLine {
    using Source = SharedLine<From, To, GATHER>;
    static constexpr int PER_CHUNK = Source::PER_CHUNK;

    Source source;
    char *to;
    int start, length; // the first chunk's first element may lie before the line's

    __device__ ChunkedLine(const mki_copy_tiling &tiling, const Tile &tile, const char *shared, int inner, int outer,
                           int elements)
        : source{tiling, shared, tile.origin + inner * tiling.axes[1].pitch + outer * tiling.axes[2].pitch},
          to(output_line(tiling, tile, inner, outer)), length(elements) {
        uint32_t lead = (uint32_t(uintptr_t(to)) + tile.halo * uint32_t(sizeof(To))) & tiling.writing.start_mask;
        start = tile.halo - int(lead / sizeof(To));
    }

    __device__ void write_singly(int first) const {
#pragma unroll 1
        for (int i = max(first, 0); i < min(first + PER_CHUNK, length); i++)
            *reinterpret_cast<To *>(to + uint32_t(i) * source.tiling.axes[0].to_stride) = source.element(i);
    }

    // Every store that covers part of a sector is dear, whatever its width, so these are as wide as alignment allows.
    __device__ void write_part(int first, int end) const {
#pragma unroll 1
        while (first < end) {
            char *at = to + first * sizeof(To);
            int bytes = 1 << min(__ffs(int(uintptr_t(at)) | 8) - 1, 31 - __clz((end - first) * int(sizeof(To))));
            uint64_t bits = 0;
#pragma unroll 1
            for (int done = 0; done < bytes; done += sizeof(To)) {
                To element = source.element(first++);
                uint64_t wide = 0;
                memcpy(&wide, &element, sizeof element);
                bits |= wide << 8 * done;
            }
            if (bytes == 1) *reinterpret_cast<uint8_t *>(at) = uint8_t(bits);
            if (bytes == 2) *reinterpret_cast<uint16_t *>(at) = uint16_t(bits);
            if (bytes == 4) *reinterpret_cast<uint32_t *>(at) = uint32_t(bits);
            if (bytes == 8) *reinterpret_cast<uint64_t *>(at) = bits;
        }
    }

    // Writes the chunk that the line's start or end cuts through, if it is among the tile's.
    __device__ void write_ragged_end(bool at_end) const {
        int cut = at_end ? length : 0, within = (cut - start) & (PER_CHUNK - 1);
        if (within > 0 && cut > start && cut - start < source.tiling.writing.line_chunks * PER_CHUNK)
            write_part(max(cut - within, 0), min(cut - within + PER_CHUNK, length));
    }
};

// Narrow elements leave their ragged chunks to a second round, a thread each. In the first, a whole warp would wait for
// the one lane that has such a chunk.
template <class From, class To, Gather GATHER>
__device__ inline void write_tile(const mki_copy_tiling &tiling, const Tile &tile, const char *shared) {
    using Line = ChunkedLine<From, To, GATHER>;
    constexpr bool DEFERS_ENDS = sizeof(To) < 4;
    const mki_tile_writing &writing = tiling.writing;
    const OutputLines lines(tiling, tile);
    int line_count = int(writing.lines.value);
    bool has_ends = false;
#pragma unroll 1
    for (int slot = int(threadIdx.x); slot < writing.line_chunks * line_count; slot += int(blockDim.x)) {
        int chunk = slot, inner = split_off(chunk, writing.piece_chunks);
        chunk += split_off(inner, writing.lines) * int(writing.piece_chunks.value);
        int outer = split_off(inner, writing.inner_lines);
        if (inner >= lines.inner || outer >= lines.outer) continue;
        const Line line(tiling, tile, shared, inner, outer, lines.length);
        int first = line.start + chunk * Line::PER_CHUNK;
        if (first >= 0 && first + Line::PER_CHUNK <= lines.length && writing.start_mask != 0)
            *reinterpret_cast<uint4 *>(line.to + first * sizeof(To)) = line.source.chunk(first);
        else if (DEFERS_ENDS && writing.start_mask != 0)
            has_ends = true;
        else
            line.write_singly(first);
    }
    if constexpr (DEFERS_ENDS) {
        int ends = __syncthreads_or(has_ends) ? 2 * line_count : 0;
#pragma unroll 1
        for (int slot = int(threadIdx.x); slot < ends; slot += int(blockDim.x)) {
            int inner = slot, at_end = split_off(inner, writing.lines), outer = split_off(inner, writing.inner_lines);
            if (inner < lines.inner && outer < lines.outer)
                Line(tiling, tile, shared, inner, outer, lines.length).write_ragged_end(at_end);
        }
    }
}
