// Asynchronous copies, mbarriers, clusters and moves of matrices.

#define KERNEL extern "C" __global__ void
#define PTX(text, ...) asm volatile(text __VA_ARGS__ : "memory")
using u64 = unsigned long long;

__device__ unsigned shared(const void* pointer) { return __cvta_generic_to_shared(pointer); }
__device__ void init(u64* barrier, unsigned count) { PTX("mbarrier.init.b64 [%0], %1;", :: "l"(barrier), "r"(count)); }
__device__ void sync_cluster() { PTX("barrier.cluster.arrive; barrier.cluster.wait;", ::); }

__device__ void expect(u64* barrier, unsigned bytes) {
    PTX("mbarrier.arrive.expect_tx.b64 _, [%0], %1;", :: "l"(barrier), "r"(bytes));
}

__device__ void wait(u64* barrier, unsigned parity) {
    PTX("{ .reg .pred p; AGAIN: mbarrier.try_wait.parity.acquire.cluster.b64 p, [%0], %1; @!p bra AGAIN; }",
        :: "l"(barrier), "r"(parity));
}

__device__ unsigned in_block(const void* pointer, unsigned rank) {
    unsigned address;
    asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(address) : "r"(shared(pointer)), "r"(rank));
    return address;
}

// case: pipeline 2 64 0 u32 1024
KERNEL pipeline(const uint4* in, unsigned* out) {
    __shared__ uint4 stages[3][64];
    __shared__ u64 full;
    unsigned t = threadIdx.x, sum = 0;
    if (t == 0) init(&full, 64);
    for (int step = 0; step < 10; step++) {
        PTX("cp.async.cg.shared.global [%0], [%1], 16, %2; cp.async.commit_group; cp.async.wait_group 1;",
            :: "r"(shared(&stages[step % 3][t])), "l"(in + 64 * (step + blockIdx.x) + t), "r"((t + step) % 17));
        __syncthreads();
        if (step == 0) continue;
        uint4 x = stages[(step - 1) % 3][63 - t];
        sum = sum * 3 + x.x + x.y + x.z + x.w;
    }
    PTX("cp.async.ca.shared.global [%0], [%1], 8;", :: "r"(shared(&stages[1][t])), "l"(in + t));
    PTX("cp.async.mbarrier.arrive.noinc.b64 [%0];", :: "l"(&full));
    wait(&full, 0);
    out[blockIdx.x * 128 + t] = sum;
    out[blockIdx.x * 128 + 64 + t] = stages[0][t ^ 33].x + stages[1][t ^ 33].y;
}

// case: counts 1 32 0 u32 32
KERNEL counts(const unsigned*, unsigned* out) {
    __shared__ u64 barrier;
    if (threadIdx.x) return;
    init(&barrier, 7);
    PTX("{ .reg .b64 state; .reg .pred p;"
        "mbarrier.arrive.noComplete.b64 state, [%4], 2; mbarrier.pending_count.b64 %0, state;"
        "mbarrier.arrive_drop.noComplete.b64 state, [%4], 3; mbarrier.test_wait.b64 p, [%4], state; selp.u32 %1, 1, 0, p;"
        "mbarrier.arrive.b64 _, [%4], 2; mbarrier.test_wait.b64 p, [%4], state; selp.u32 %2, 1, 0, p;"
        "mbarrier.arrive.noComplete.b64 state, [%4], 1; mbarrier.pending_count.b64 %3, state; }",
        : "=r"(out[0]), "=r"(out[1]), "=r"(out[2]), "=r"(out[3]) : "l"(&barrier));
}

// case: neighbours 8 64 0 u32 10240
KERNEL __cluster_dims__(4, 1, 1) neighbours(const unsigned* in, unsigned* out) {
    __shared__ __align__(16) unsigned own[64], sent[64], copied[64], spread[64], total;
    __shared__ u64 full;
    unsigned t = threadIdx.x, rank = blockIdx.x % 4, next = (rank + 1) % 4;
    own[t] = in[blockIdx.x * 64 + t];
    if (t == 0) total = 0, init(&full, 1), expect(&full, 4 * 256);
    PTX("fence.proxy.async;", ::);
    sync_cluster();
    PTX("st.async.mbarrier::complete_tx::bytes.shared::cluster.u32 [%0], %1, [%2];",
        :: "r"(in_block(sent + t, next)), "r"(t * rank), "r"(in_block(&full, next)));
    PTX("red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.add.u32 [%0], %1, [%2];",
        :: "r"(in_block(&total, next)), "r"(own[t]), "r"(in_block(&full, next)));
    if (t == 0) {
        PTX("cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], [%1], 256, [%2];",
            :: "r"(in_block(copied, next)), "r"(shared(own)), "r"(in_block(&full, next)));
        PTX("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], [%1], 64, [%2], 15;",
            :: "r"(shared(spread + 16 * rank)), "l"(in + 100 * blockIdx.x), "r"(shared(&full)));
    }
    wait(&full, 0);
    unsigned* far = (unsigned*)__cluster_map_shared_rank(own, 3 - rank);
    unsigned results[] = {sent[t], copied[t], spread[t], total + __cluster_query_shared_rank(far), far[63 - t]};
    for (int i = 0; i < 5; i++) out[(blockIdx.x * 5 + i) * 64 + t] = results[i];
    sync_cluster();
}

#define REDUCE(index, operation) \
    PTX("cp.reduce.async.bulk.global.shared::cta.bulk_group." operation " [%0], [%1], 256;", \
        :: "l"(out + 64 * index), "r"(shared(tile + 64)))

// case: bulk_reductions 1 128 0 f32 2048
KERNEL bulk_reductions(const unsigned* in, unsigned* out) {
    __shared__ __align__(16) unsigned tile[128];
    // Half of the values are subnormal.
    tile[threadIdx.x] = in[threadIdx.x] & (threadIdx.x % 2 ? ~0u : 0x807f83ff);
    PTX("fence.proxy.async;", ::);
    __syncthreads();
    if (threadIdx.x) return;
    for (int i = 0; i < 8; i++) {
        PTX("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 256;", :: "l"(out + 64 * i), "r"(shared(tile)));
    }
    PTX("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;", ::);
    REDUCE(0, "add.f32");
    REDUCE(1, "add.f64");
    REDUCE(2, "add.noftz.f16");
    REDUCE(3, "max.bf16");
    REDUCE(4, "min.s64");
    REDUCE(5, "inc.u32");
    REDUCE(6, "xor.b64");
    PTX("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;", ::);
}

// case: squares 1 32 0 u32 1536
KERNEL squares(const uint4* in, uint4* out) {
    __shared__ uint4 rows[32];
    unsigned t = threadIdx.x, row = shared(rows + t * 5 % 32);
    uint4 x, y;
    rows[t] = in[t];
    __syncwarp();
    PTX("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];", : "=r"(x.x), "=r"(x.y), "=r"(x.z), "=r"(x.w) : "r"(row));
    PTX("ldmatrix.sync.aligned.m8n8.x2.trans.b16 {%0, %1}, [%2];", : "=r"(y.x), "=r"(y.y) : "l"(rows + 31 - t));
    PTX("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];", : "=r"(y.z) : "r"(row));
    PTX("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;", : "=r"(y.w) : "r"(x.y));
    __syncwarp();
    PTX("stmatrix.sync.aligned.m8n8.x2.trans.shared.b16 [%0], {%1, %2};", :: "r"(row), "r"(x.w), "r"(y.z));
    __syncwarp();
    PTX("stmatrix.sync.aligned.m8n8.x1.shared.b16 [%0], {%1};", :: "r"(shared(rows + t % 8 + 20)), "r"(y.x));
    __syncwarp();
    out[t] = x, out[32 + t] = y, out[64 + t] = rows[t];
}
