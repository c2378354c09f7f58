/* An encoder for "Mode 1: triangles" of the EXT_meshopt_compression specification. meshoptimizer's
 * own writes this version only after a call that changes it for the whole process.
 *
 * The decoder remembers recent edges and vertices, so a triangle is one code byte that names a
 * known edge and a third vertex, or three vertices. What a code cannot say goes in a second stream.
 */
#include "formats/gltf/codecs/meshopt.h"

#include "base/memory.h"

enum {
    HEADER = 0xe1,
    FIFO_SIZE = 16,

    /* The nibbles that name a vertex. Those between are its age in the FIFO. */
    NEXT = 0,
    BEFORE_LAST = 13,
    AFTER_LAST = 14,
    EXPLICIT = 15,

    /* The codes of a triangle that has no known edge. */
    FROM_TABLE = 0xf0,
    FIRST_IS_NEXT = 0xfe,
    FIRST_IS_EXPLICIT = 0xff,
    TABLE_ROWS = 14
};

/* The codeaux table: the commonest pairs of nibbles after vertex cache optimization. It is stored
 * at the end of the stream. */
static const uint8_t table[FIFO_SIZE] = {0x00, 0x76, 0x87, 0x56, 0x67, 0x78, 0xa9,
                                         0x86, 0x65, 0x89, 0x68, 0x98, 0x01, 0x69};

typedef struct fifo {
    uint64_t items[FIFO_SIZE];
    unsigned pushed;
} fifo;

typedef struct encoder {
    fifo edges;
    fifo vertices;
    uint32_t next; /* the lowest vertex that has not been seen */
    uint32_t last; /* the latest that was explicit */
    uint8_t *data;
} encoder;

static void push(fifo *queue, uint64_t item) {
    queue->items[queue->pushed++ % FIFO_SIZE] = item;
}

static uint64_t item_of_age(const fifo *queue, unsigned age) {
    return queue->items[(queue->pushed - 1 - age) % FIFO_SIZE];
}

/* FIFO_SIZE when it is not there. */
static unsigned age_of(const fifo *queue, uint64_t item) {
    unsigned age = 0;
    while (age < FIFO_SIZE && item_of_age(queue, age) != item) {
        age++;
    }
    return age;
}

static uint64_t edge(uint32_t from, uint32_t to) {
    return (uint64_t)from << 32 | to;
}

/* A zigzag delta, in LEB128. */
static void write_explicit(encoder *state, uint32_t vertex) {
    const uint32_t delta = vertex - state->last;
    uint32_t rest = delta << 1 ^ (0 - (delta >> 31));
    for (; rest > 0x7f; rest >>= 7) {
        *state->data++ = (uint8_t)(rest | 0x80);
    }
    *state->data++ = (uint8_t)rest;
    state->last = vertex;
}

static unsigned encode_third_vertex(encoder *state, uint32_t vertex) {
    const unsigned age = age_of(&state->vertices, vertex);
    if (age > NEXT && age < BEFORE_LAST) {
        return age;
    }
    push(&state->vertices, vertex);
    if (vertex == state->next) {
        state->next++;
        return NEXT;
    }
    if (vertex + 1 == state->last || vertex == state->last + 1) {
        const bool after = vertex == state->last + 1;
        state->last = vertex;
        return after ? AFTER_LAST : BEFORE_LAST;
    }
    write_explicit(state, vertex);
    return EXPLICIT;
}

/* Here an age counts from 1. */
static unsigned choose_nibble(encoder *state, uint32_t vertex, unsigned age) {
    if (age + 1 < EXPLICIT) {
        return age + 1;
    }
    const bool is_next = vertex == state->next;
    state->next += is_next;
    return is_next ? NEXT : EXPLICIT;
}

static uint8_t encode_lone_triangle(encoder *state, const uint32_t corners[3]) {
    const bool restarts = corners[0] == 0 && corners[1] == 1 && corners[2] == 2 && state->next > 0;
    if (restarts) {
        state->next = 0;
    }
    unsigned nibbles[3];
    for (size_t k = 0; k < 3; k++) {
        const unsigned age = k == 0 || restarts ? FIFO_SIZE : age_of(&state->vertices, corners[k]);
        nibbles[k] = choose_nibble(state, corners[k], age);
    }
    /* Outside the table, a pair of zeros means a restart. */
    if (nibbles[0] == EXPLICIT && nibbles[1] == NEXT && nibbles[2] == NEXT) {
        nibbles[2] = EXPLICIT;
        state->next--;
    }
    const uint8_t pair = (uint8_t)(nibbles[1] << 4 | nibbles[2]);
    const uint8_t *row = nibbles[0] == NEXT && !restarts ? memchr(table, pair, TABLE_ROWS) : NULL;
    if (row == NULL) {
        *state->data++ = pair;
    }
    for (size_t k = 0; k < 3; k++) {
        if (nibbles[k] == EXPLICIT) {
            write_explicit(state, corners[k]);
        }
        if (nibbles[k] == EXPLICIT || nibbles[k] == NEXT) {
            push(&state->vertices, corners[k]);
        }
        push(&state->edges, edge(corners[(k + 1) % 3], corners[k]));
    }
    if (row != NULL) {
        return (uint8_t)(FROM_TABLE + (row - table));
    }
    return nibbles[0] == NEXT ? FIRST_IS_NEXT : FIRST_IS_EXPLICIT;
}

/* A triangle may start at any corner. */
static uint8_t encode_triangle(encoder *state, const uint32_t *corners) {
    const uint32_t twice[5] = {corners[0], corners[1], corners[2], corners[0], corners[1]};
    for (unsigned age = 0; age < EXPLICIT; age++) {
        const uint64_t known = item_of_age(&state->edges, age);
        for (const uint32_t *at = twice; at < twice + 3; at++) {
            if (edge(at[0], at[1]) == known) {
                push(&state->edges, edge(at[2], at[1]));
                push(&state->edges, edge(at[0], at[2]));
                return (uint8_t)(age << 4 | encode_third_vertex(state, at[2]));
            }
        }
    }
    const size_t first = twice[1] == state->next ? 1 : twice[2] == state->next ? 2 : 0;
    return encode_lone_triangle(state, twice + first);
}

size_t mwi_meshopt_encode_triangles(uint8_t *out, const uint32_t *indices, size_t triangle_count) {
    encoder state = {.data = out + 1 + triangle_count};
    memset(state.edges.items, 0xff, sizeof state.edges.items);
    memset(state.vertices.items, 0xff, sizeof state.vertices.items);
    out[0] = HEADER;
    for (size_t i = 0; i < triangle_count; i++) {
        out[1 + i] = encode_triangle(&state, indices + 3 * i);
    }
    memcpy(state.data, table, sizeof table);
    return (size_t)(state.data - out) + sizeof table;
}
