#include "image/ktx2/vector_tree.h"

#include "base/memory.h"

enum {
    PLANE_SAMPLES = 192, /* about as many as place a plane */
    PLANE_ROUNDS = 4
};

typedef struct cluster {
    mwi_vector16 mean;
    float weight;
} cluster;

float mwi_rough_log2(float value) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    const float fraction = (float)(bits & 0x7fffff) / 0x800000;
    return (float)(bits >> 23) - 127 + fraction + 0.345F * fraction * (1 - fraction);
}

static inline float dot(const mwi_vector16 *a, const mwi_vector16 *b) {
    return mwi_sum4((a->rows[0] * b->rows[0] + a->rows[1] * b->rows[1]) +
                    (a->rows[2] * b->rows[2] + a->rows[3] * b->rows[3]));
}

static inline mwi_vector16 difference(const mwi_vector16 *a, const mwi_vector16 *b) {
    return (mwi_vector16){{a->rows[0] - b->rows[0], a->rows[1] - b->rows[1],
                           a->rows[2] - b->rows[2], a->rows[3] - b->rows[3]}};
}

static inline bool is_beyond(const mwi_tree_node *node, const mwi_vector16 *vector) {
    return dot(&node->normal, vector) > node->offset;
}

static inline void add_sample(cluster *to, const mwi_tree_sample *sample) {
    for (size_t r = 0; r < 4; r++) {
        to->mean.rows[r] += sample->vector.rows[r] * sample->weight;
    }
    to->weight += sample->weight;
}

static void finish_mean(cluster *c) {
    for (size_t r = 0; r < 4 && c->weight > 0; r++) {
        c->mean.rows[r] /= c->weight;
    }
}

/* The first plane goes through the mean, and faces the sample with the most error. */
static void guess_plane(mwi_tree_node *node, const mwi_tree_sample *samples, size_t stride) {
    cluster all = {0};
    for (size_t i = node->begin; i < node->end; i += stride) {
        add_sample(&all, &samples[i]);
    }
    finish_mean(&all);
    float most = -1;
    for (size_t i = node->begin; i < node->end; i += stride) {
        const mwi_vector16 away = difference(&samples[i].vector, &all.mean);
        const float error = dot(&away, &away) * samples[i].weight;
        if (error > most) {
            most = error;
            node->normal = away;
        }
    }
    node->offset = dot(&node->normal, &all.mean);
}

/* A round of k-means with two means. Returns the error that the old plane saves. */
static float divide(const mwi_tree_node *node, const mwi_tree_sample *samples, size_t stride,
                    mwi_tree_node *better) {
    cluster sides[2] = {0};
    for (size_t i = node->begin; i < node->end; i += stride) {
        add_sample(&sides[is_beyond(node, &samples[i].vector)], &samples[i]);
    }
    if (sides[0].weight <= 0 || sides[1].weight <= 0) {
        return 0;
    }
    finish_mean(&sides[0]);
    finish_mean(&sides[1]);
    const mwi_vector16 normal = difference(&sides[1].mean, &sides[0].mean);
    better->normal = normal;
    better->offset = (dot(&normal, &sides[0].mean) + dot(&normal, &sides[1].mean)) / 2;
    return dot(&normal, &normal) * sides[0].weight / (sides[0].weight + sides[1].weight) *
           sides[1].weight;
}

static uint32_t partition(const mwi_tree_node *node, mwi_tree_sample *samples) {
    uint32_t middle = node->begin;
    for (size_t i = node->begin; i < node->end; i++) {
        const mwi_tree_sample sample = samples[i];
        samples[i] = samples[middle];
        samples[middle] = sample;
        middle += !is_beyond(node, &sample.vector);
    }
    return middle;
}

/* Where the second child's samples begin, or 0 if the split does not pay. */
static uint32_t split(mwi_tree_node *node, mwi_tree_sample *samples, size_t stride,
                      const mwi_tree_limits *limits) {
    guess_plane(node, samples, stride);
    float saved = 1;
    for (int round = 0; round < PLANE_ROUNDS && saved > 0; round++) {
        saved = divide(node, samples, stride, node);
    }
    const uint32_t middle = saved > 0 ? partition(node, samples) : node->begin;
    if (middle == node->begin || middle == node->end) {
        return 0;
    }
    const float first = (float)(middle - node->begin);
    const float second = (float)(node->end - middle);
    const float bits =
        first * mwi_rough_log2(1 + second / first) + second * mwi_rough_log2(1 + first / second);
    return saved * (float)stride > limits->leaf_cost + limits->bit_cost * bits ? middle : 0;
}

mwi_tree_node *mwi_vector_tree_build(mwi_job *job, mwi_tree_sample *samples, size_t count,
                                     const mwi_tree_limits *limits, size_t *leaf_count) {
    const size_t capacity = 2 * mwi_min(limits->most_leaves, count) - 1;
    mwi_tree_node *nodes = mwi_alloc(job, capacity, sizeof *nodes);
    if (nodes == NULL) {
        return NULL;
    }
    nodes[0] = (mwi_tree_node){.end = (uint32_t)count};
    uint32_t made = 1;
    *leaf_count = 0;
    for (mwi_tree_node *node = nodes; node < nodes + made; node++) {
        const size_t stride = (node->end - node->begin) / PLANE_SAMPLES | 1;
        uint32_t middle = 0;
        if (made < capacity && node->end - node->begin > 1) {
            middle = split(node, samples, stride, limits);
            /* A few odd samples among many that are alike may have been passed over. */
            middle = middle == 0 && stride > 1 ? split(node, samples, 1, limits) : middle;
        }
        if (middle == 0) {
            node->leaf = (uint32_t)(*leaf_count)++;
        } else {
            node->children = made;
            nodes[made++] = (mwi_tree_node){.begin = node->begin, .end = middle};
            nodes[made++] = (mwi_tree_node){.begin = middle, .end = node->end};
        }
    }
    return nodes;
}

uint32_t mwi_vector_tree_find(const mwi_tree_node *nodes, const mwi_vector16 *vector) {
    const mwi_tree_node *node = nodes;
    while (node->children != 0) {
        node = &nodes[node->children + is_beyond(node, vector)];
    }
    return node->leaf;
}
