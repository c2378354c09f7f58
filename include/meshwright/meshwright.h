/* Meshwright's whole API. The conventions that every header shares are in base.h. */
#ifndef MESHWRIGHT_H
#define MESHWRIGHT_H

#include "animation.h"
#include "array.h"
#include "base.h"
#include "brush.h"
#include "build.h"
#include "context.h"
#include "drag.h"
#include "info.h"
#include "io.h"
#include "material.h"
#include "mesh.h"
#include "model.h"
#include "optimize.h"
#include "pose.h"
#include "recipe.h"
#include "render.h"
#include "report.h"
#include "rig.h"
#include "scene.h"
#include "shape.h"
#include "simulate.h"
#include "skeleton.h"
#include "steps.h"
#include "toolkit.h"
#include "warnings.h"
#include "weights.h"
#include "world.h"

#endif
