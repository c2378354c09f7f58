// A peer for `simulate`: Jolt, with its default solver on two threads, steps bodies on a floor with
// sleeping off. It prints the seconds that the steps took, and where the last body ended.
//
// Usage: jolt FRAMES, with these lines on standard input:
//
//     box | hull COUNT POINT... | capsule FROM TO RADIUS    a shape; a box has sides of 1
//     body SHAPE PLACE
//     hinge BODY BODY AT AXIS LOW HIGH | ball BODY BODY AT AXIS CONE TWIST
#include <Jolt/Jolt.h>

#include <Jolt/Core/Factory.h>
#include <Jolt/Core/JobSystemThreadPool.h>
#include <Jolt/Core/TempAllocator.h>
#include <Jolt/Physics/Body/BodyCreationSettings.h>
#include <Jolt/Physics/Collision/BroadPhase/BroadPhaseLayerInterfaceTable.h>
#include <Jolt/Physics/Collision/BroadPhase/ObjectVsBroadPhaseLayerFilterTable.h>
#include <Jolt/Physics/Collision/GroupFilterTable.h>
#include <Jolt/Physics/Collision/ObjectLayerPairFilterTable.h>
#include <Jolt/Physics/Collision/Shape/BoxShape.h>
#include <Jolt/Physics/Collision/Shape/CapsuleShape.h>
#include <Jolt/Physics/Collision/Shape/ConvexHullShape.h>
#include <Jolt/Physics/Collision/Shape/RotatedTranslatedShape.h>
#include <Jolt/Physics/Constraints/HingeConstraint.h>
#include <Jolt/Physics/Constraints/SwingTwistConstraint.h>
#include <Jolt/Physics/PhysicsSystem.h>
#include <Jolt/RegisterTypes.h>

#include <chrono>
#include <iostream>
#include <string>
#include <vector>

namespace {

using namespace JPH;

constexpr ObjectLayer fixed = 0;
constexpr ObjectLayer moving = 1;
constexpr unsigned most_bodies = 1U << 14U;
constexpr unsigned most_pairs = 1U << 17U;

template <typename Value> Value next() {
    Value value{};
    std::cin >> value;
    return value;
}

Vec3 next_vector() {
    const Float3 read{next<float>(), next<float>(), next<float>()};
    return Vec3(read);
}

ShapeRefC read_hull() {
    Array<Vec3> points(next<size_t>());
    for (Vec3 &point : points) {
        point = next_vector();
    }
    return ConvexHullShapeSettings(points).Create().Get();
}

ShapeRefC read_capsule() {
    const Vec3 from = next_vector();
    const Vec3 along = next_vector() - from;
    return new RotatedTranslatedShape(from + along / 2, Quat::sFromTo(Vec3::sAxisY(), along),
                                      new CapsuleShape(along.Length() / 2, next<float>()));
}

Constraint *read_hinge(Body &parent, Body &child) {
    HingeConstraintSettings hinge;
    hinge.mPoint1 = hinge.mPoint2 = next_vector();
    hinge.mHingeAxis1 = hinge.mHingeAxis2 = next_vector().Normalized();
    hinge.mNormalAxis1 = hinge.mNormalAxis2 = hinge.mHingeAxis1.GetNormalizedPerpendicular();
    hinge.mLimitsMin = DegreesToRadians(next<float>());
    hinge.mLimitsMax = DegreesToRadians(next<float>());
    return hinge.Create(parent, child);
}

Constraint *read_ball(Body &parent, Body &child) {
    SwingTwistConstraintSettings ball;
    ball.mPosition1 = ball.mPosition2 = next_vector();
    ball.mTwistAxis1 = ball.mTwistAxis2 = next_vector().Normalized();
    ball.mPlaneAxis1 = ball.mPlaneAxis2 = ball.mTwistAxis1.GetNormalizedPerpendicular();
    ball.mNormalHalfConeAngle = ball.mPlaneHalfConeAngle = DegreesToRadians(next<float>());
    ball.mTwistMaxAngle = DegreesToRadians(next<float>());
    ball.mTwistMinAngle = -ball.mTwistMaxAngle;
    return ball.Create(parent, child);
}

Body *add_body(PhysicsSystem &world, const Shape *shape, Vec3 place, ObjectLayer layer) {
    BodyCreationSettings settings(shape, place, Quat::sIdentity(),
                                  layer == fixed ? EMotionType::Static : EMotionType::Dynamic,
                                  layer);
    settings.mFriction = 0.5F;
    settings.mAllowSleeping = false;
    Body *body = world.GetBodyInterface().CreateBody(settings);
    world.GetBodyInterface().AddBody(body->GetID(), EActivation::Activate);
    return body;
}

// Joined bodies do not collide. Returns the last body.
const Body *read_scene(PhysicsSystem &world) {
    std::vector<ShapeRefC> shapes;
    std::vector<Body *> bodies;
    const Ref<GroupFilterTable> joined = new GroupFilterTable(most_bodies);
    for (std::string word; std::cin >> word;) {
        if (word == "body") {
            const Shape *shape = shapes.at(next<size_t>());
            bodies.push_back(add_body(world, shape, next_vector(), moving));
        } else if (word == "hinge" || word == "ball") {
            const unsigned pair[] = {next<unsigned>(), next<unsigned>()};
            joined->DisableCollision(pair[0], pair[1]);
            for (const unsigned body : pair) {
                CollisionGroup &group = bodies.at(body)->GetCollisionGroup();
                group.SetGroupFilter(joined);
                group.SetGroupID(0);
                group.SetSubGroupID(body);
            }
            const auto read = word == "hinge" ? read_hinge : read_ball;
            world.AddConstraint(read(*bodies[pair[0]], *bodies[pair[1]]));
        } else if (word == "box") {
            shapes.emplace_back(new BoxShape(Vec3::sReplicate(0.5F)));
        } else {
            shapes.push_back(word == "hull" ? read_hull() : read_capsule());
        }
    }
    return bodies.back();
}

} // namespace

int main(int argc, char **argv) {
    const int frames = argc > 1 ? std::stoi(argv[1]) : 1;
    RegisterDefaultAllocator();
    Factory factory;
    Factory::sInstance = &factory;
    RegisterTypes();

    BroadPhaseLayerInterfaceTable trees(2, 2);
    ObjectLayerPairFilterTable pairs(2);
    for (const ObjectLayer layer : {fixed, moving}) {
        trees.MapObjectToBroadPhaseLayer(layer, BroadPhaseLayer(static_cast<uint8>(layer)));
        pairs.EnableCollision(layer, moving);
    }
    const ObjectVsBroadPhaseLayerFilterTable searches(trees, 2, pairs, 2);
    PhysicsSystem world;
    world.Init(most_bodies, 0, most_pairs, most_pairs, trees, searches, pairs);
    add_body(world, new BoxShape(Vec3(100, 1, 100)), Vec3(0, -1, 0), fixed);
    const Body *last = read_scene(world);
    world.OptimizeBroadPhase();

    TempAllocatorImpl scratch(1U << 28U);
    JobSystemThreadPool jobs(cMaxPhysicsJobs, cMaxPhysicsBarriers, 1);
    const auto start = std::chrono::steady_clock::now();
    for (int frame = 0; frame < frames; frame++) {
        if (world.Update(1.0F / 60, 1, &scratch, &jobs) != EPhysicsUpdateError::None) {
            std::cerr << "Jolt ran out of room for contacts\n";
            return 1;
        }
    }
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    const RVec3 end = last->GetPosition();
    std::cout.precision(9);
    std::cout << taken.count() << ' ' << end.GetX() << ' ' << end.GetY() << ' ' << end.GetZ()
              << '\n';
    return 0;
}
