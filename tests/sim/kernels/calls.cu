// Calls of every kind, variables with initialisers, local memory and the heap.

struct Shape {
    __device__ virtual unsigned area(unsigned scale) const { return scale; }
};

struct Square : Shape {
    unsigned side;
    __device__ Square(unsigned side) : side(side) {}
    __device__ unsigned area(unsigned scale) const override { return side * side + scale; }
};

struct Mixed {
    char small;
    double large;
    short three[3];
};

__device__ __noinline__ unsigned fibonacci(unsigned n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__device__ unsigned twice(unsigned x) { return 2 * x; }
__device__ unsigned neighbour(unsigned x) { return x + threadIdx.x; }

__device__ __noinline__ Mixed turn(Mixed mixed, signed char by) {
    return {char(mixed.small + by), mixed.large / 3, {mixed.three[2], mixed.three[0], short(by)}};
}

__device__ unsigned table[2][3] = {{1, 2}, {4, 5, 6}};
__device__ unsigned* into_table = &table[1][1];
__device__ unsigned (*functions[3])(unsigned) = {fibonacci, twice, neighbour};
__constant__ float weights[3] = {1.5f, -2.25f, 1e-3f};
__device__ const char* word = "simulator";

// case: calls 2 70 0 u32 4480
extern "C" __global__ void calls(const unsigned* in, unsigned* out) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, x = in[i], history[9];
    out += 8 * i;
    Shape shape;
    Square square(x % 100);
    out[0] = (x & 1 ? &shape : &square)->area(i);
    out[1] = functions[x % 3](x % 11);
    out[2] = table[x % 2][x % 3] + *into_table + word[x % 9] + __float_as_uint(weights[x % 3]);
    Mixed mixed = turn({char(x), double(x), {1, 2, short(x)}}, x >> 8);
    out[3] = mixed.small + unsigned(mixed.large) + mixed.three[x % 3];
    for (int k = 0; k < 9; k++) history[k] = in[i + k];
    out[4] = history[x % 9] ^ history[history[0] % 9];
    switch (x % 7) {
        case 0: out[5] = x / (i + 1); break;
        case 1: out[6] = __brev(x); break;
        case 2: out[5] = __clz(x >> i % 32); break;
        case 3: out[6] = __byte_perm(x, i, 0x5140); break;
        case 4: out[5] = (unsigned long long)x * x % 1000003; break;
        case 5: return;
    }
    unsigned* node = (unsigned*)malloc(4 + x % 5 * 4);
    node[x % 5] = x;
    out[7] = twice(node[x % 5]);
    free(node);
}
