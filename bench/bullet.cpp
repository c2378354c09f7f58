// The peer for `simulate`: Bullet, with its default solver, steps unit boxes on a floor with
// deactivation off. Their centres come on standard input. It prints the seconds that the steps
// took, and where the last box ended.
#include <btBulletDynamicsCommon.h>

#include <chrono>
#include <iostream>
#include <memory>
#include <vector>

namespace {

constexpr int frames = 300;

std::unique_ptr<btRigidBody> make_body(btCollisionShape &shape, btScalar mass,
                                       const btVector3 &centre) {
    btVector3 inertia(0, 0, 0);
    shape.calculateLocalInertia(mass, inertia);
    btRigidBody::btRigidBodyConstructionInfo info(mass, nullptr, &shape, inertia);
    info.m_startWorldTransform.setOrigin(centre);

    // Bullet multiplies the two bodies' frictions, where we take the root of that.
    info.m_friction = btSqrt(0.5);
    auto body = std::make_unique<btRigidBody>(info);
    if (mass > 0) {
        body->setActivationState(DISABLE_DEACTIVATION);
    }
    return body;
}

} // namespace

int main() {
    btBoxShape floor(btVector3(100, 1, 100));
    btBoxShape box(btVector3(0.5, 0.5, 0.5));
    std::vector<std::unique_ptr<btRigidBody>> bodies;
    bodies.push_back(make_body(floor, 0, btVector3(0, -1, 0)));
    for (btVector3 centre(0, 0, 0); std::cin >> centre[0] >> centre[1] >> centre[2];) {
        bodies.push_back(make_body(box, 1, centre));
    }

    btDefaultCollisionConfiguration configuration;
    btCollisionDispatcher dispatcher(&configuration);
    btDbvtBroadphase broad_phase;
    btSequentialImpulseConstraintSolver solver;
    btDiscreteDynamicsWorld world(&dispatcher, &broad_phase, &solver, &configuration);
    world.setGravity(btVector3(0, -9.81F, 0));
    for (const auto &body : bodies) {
        world.addRigidBody(body.get());
    }

    const auto start = std::chrono::steady_clock::now();
    for (int frame = 0; frame < frames; frame++) {
        world.stepSimulation(1.0F / 60, 0);
    }
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    const btVector3 top = bodies.back()->getCenterOfMassPosition();
    std::cout.precision(9);
    std::cout << taken.count() << ' ' << top.x() << ' ' << top.y() << ' ' << top.z() << '\n';
    return 0;
}
