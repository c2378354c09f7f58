/* Setting up rigid bodies, and measuring them. All of it works on the fixture's world. */
#ifndef TESTS_WORLDS_H
#define TESTS_WORLDS_H

#include "support.h"

#include "math/quat.h"

#define GRAVITY 9.81
#define FRAME (1.0 / 60)

/* With a ground at 0 and no sleep; or with neither ground nor gravity. */
mw_world_opts earth(void);
mw_world_opts space(void);

/* The ground slopes down towards +x, which is to say that gravity leans that way. */
mw_world_opts slope(double degrees);

void start_world(fixture *f, mw_world_opts opts);

mw_body_opts body_at(double x, double y, double z);
mw_body_opts moving(mw_body_opts opts, double x, double y, double z);
mw_body_opts turned(mw_body_opts opts, mwi_vec3 axis, double degrees);
mw_body_opts of_type(mw_body_opts opts, mw_body_type type);

/* These take the shape over. */
mw_index add_shape(fixture *f, mw_shape *shape, mw_body_opts opts);
mw_index add_box(fixture *f, double x, double y, double z, mw_body_opts opts);
mw_index add_ball(fixture *f, double radius, mw_body_opts opts);

/* A static mesh of squares over x and z, from -half to half. */
mw_index add_terrain(fixture *f, double half, size_t cells, double (*height)(double x, double z));

/* A box, a ball or a hull, of about that size, turned at random. */
mw_index add_random_body(fixture *f, double size, mw_body_opts opts);

void run_for(fixture *f, double seconds);

const mw_body *body_of(const fixture *f, mw_index body);
double speed_of(const fixture *f, mw_index body);

typedef struct totals {
    mwi_vec3 momentum;
    mwi_vec3 angular_momentum; /* about the origin */
    double kinetic_energy;
    double potential_energy; /* on earth */
} totals;

totals add_up(const fixture *f);

#endif
