/* Rigs are built here from one table of joints, so which bone each node is, is known. */
#include "rig/humanoid/humanoid.h"
#include "support.h"

#define OTHER MWI_HUMAN_BONES

/* A left half, facing +Z. A joint with an x is mirrored, as is all below it. */
static const struct {
    char key, parent;
    mwi_human_bone bone;
    mwi_vec3 at;
} joints[] = {
    {'r', 0, OTHER, {0, 0, 0}},
    {'p', 'r', MWI_HIPS, {0, 0.98, 0}},
    {'1', 'p', MWI_SPINE, {0, 1.08, 0}},
    {'2', '1', MWI_CHEST, {0, 1.2, 0}},
    {'3', '2', MWI_UPPER_CHEST, {0, 1.33, 0}},
    {'n', '3', MWI_NECK, {0, 1.5, 0}},
    {'h', 'n', MWI_HEAD, {0, 1.6, 0.01}},
    {'c', '3', MWI_LEFT_SHOULDER, {0.04, 1.43, 0.02}},
    {'u', 'c', MWI_LEFT_UPPER_ARM, {0.18, 1.44, 0}},
    {'U', 'u', OTHER, {0.32, 1.44, 0}},
    {'f', 'U', MWI_LEFT_LOWER_ARM, {0.46, 1.44, 0}},
    {'F', 'f', OTHER, {0.59, 1.44, 0}},
    {'w', 'F', MWI_LEFT_HAND, {0.72, 1.44, 0}},
    {'t', 'w', MWI_LEFT_THUMB, {0.74, 1.43, 0.03}},
    {'T', 't', MWI_LEFT_THUMB + 1, {0.77, 1.42, 0.06}},
    {'i', 'w', MWI_LEFT_INDEX, {0.81, 1.44, 0.03}},
    {'I', 'i', MWI_LEFT_INDEX + 1, {0.85, 1.44, 0.03}},
    {'m', 'w', MWI_LEFT_MIDDLE, {0.81, 1.44, 0}},
    {'M', 'm', MWI_LEFT_MIDDLE + 1, {0.85, 1.44, 0}},
    {'l', 'p', MWI_LEFT_UPPER_LEG, {0.1, 0.93, 0}},
    {'L', 'l', OTHER, {0.1, 0.72, 0}},
    {'k', 'L', MWI_LEFT_LOWER_LEG, {0.1, 0.51, 0}},
    {'a', 'k', MWI_LEFT_FOOT, {0.1, 0.09, 0}},
    {'b', 'a', MWI_LEFT_TOES, {0.1, 0.02, 0.13}},
    /* A tail, and half of a cape that is as long as a leg. */
    {'x', 'p', OTHER, {0, 0.95, -0.1}},
    {'X', 'x', OTHER, {0, 0.8, -0.5}},
    {'y', '3', OTHER, {0.08, 1.4, -0.1}},
    {'Y', 'y', OTHER, {0.1, 1.1, -0.2}},
    {'z', 'Y', OTHER, {0.12, 0.8, -0.3}},
};

enum {
    JOINTS = MWI_COUNT(joints)
};

/* `names` has "KEY=NAME," for each joint that the rig has, with # for the side. `parents` has pairs
 * of keys, each a joint and the parent that it has instead. */
typedef struct naming {
    const char *sides[2];
    const char *names;
    const char *parents;
} naming;

#define MIXAMO(p)                                                                                  \
    {                                                                                              \
        {"Left", "Right"},                                                                         \
            "p=" p "Hips,1=" p "Spine,2=" p "Spine1,3=" p "Spine2,n=" p "Neck,h=" p "Head,c=" p    \
            "#Shoulder,u=" p "#Arm,f=" p "#ForeArm,w=" p "#Hand,t=" p "#HandThumb1,T=" p           \
            "#HandThumb2,i=" p "#HandIndex1,I=" p "#HandIndex2,l=" p "#UpLeg,k=" p "#Leg,a=" p     \
            "#Foot,b=" p "#ToeBase,",                                                              \
            ""                                                                                     \
    }

static const naming unreal = {
    {"l", "r"},
    "r=root,p=pelvis,1=spine_01,2=spine_02,3=spine_03,n=neck_01,h=head,c=clavicle_#,u=upperarm_#,"
    "U=upperarm_twist_01_#,f=lowerarm_#,F=lowerarm_twist_01_#,w=hand_#,t=thumb_01_#,T=thumb_02_#,"
    "i=index_01_#,I=index_02_#,m=middle_01_#,M=middle_02_#,l=thigh_#,L=thigh_twist_01_#,k=calf_#,"
    "a=foot_#,b=ball_#,x=tail_01,X=tail_02,y=cape_01_#,Y=cape_02_#,z=cape_03_#,",
    "fuwfkl"};

static const naming rigify = {
    {"L", "R"},
    "r=root,p=DEF-spine,1=DEF-spine.001,2=DEF-spine.002,3=DEF-spine.003,n=DEF-spine.004,"
    "h=DEF-spine.006,c=DEF-shoulder.#,u=DEF-upper_arm.#,U=DEF-upper_arm.#.001,f=DEF-forearm.#,"
    "F=DEF-forearm.#.001,w=DEF-hand.#,t=DEF-thumb.01.#,T=DEF-thumb.02.#,i=DEF-f_index.01.#,"
    "I=DEF-f_index.02.#,m=DEF-f_middle.01.#,M=DEF-f_middle.02.#,l=DEF-thigh.#,L=DEF-thigh.#.001,"
    "k=DEF-shin.#,a=DEF-foot.#,b=DEF-toe.#,y=upper_arm_fk.#,Y=forearm_fk.#,z=hand_fk.#,",
    ""};

static const naming others[] = {
    MIXAMO("mixamorig:"),
    MIXAMO("mixamorig"),
    MIXAMO("mixamorig12_"),
    MIXAMO("Armature|Character1_"),
    MIXAMO(""),
    {{"left", "right"},
     "p=hips,1=spine,n=neck,h=head,u=mixamorig#arm,f=mixamorig#forearm,w=mixamorig#hand,l=#upleg,"
     "k=#leg,a=#foot,",
     ""},
    {{"Left", "Right"},
     "p=Hips,1=Spine,2=Chest,n=Neck,h=Head,c=#Shoulder,u=#UpperArm,f=#LowerArm,w=#Hand,"
     "i=# Index Proximal,I=# Index Intermediate,l=#UpperLeg,k=#LowerLeg,a=#Foot,b=#Toes,",
     ""},
    {{"L", "R"},
     "r=Root,p=J_Bip_C_Hips,1=J_Bip_C_Spine,n=J_Bip_C_Neck,h=J_Bip_C_Head,u=J_Bip_#_UpperArm,"
     "f=J_Bip_#_LowerArm,w=J_Bip_#_Hand,l=J_Bip_#_UpperLeg,k=J_Bip_#_LowerLeg,a=J_Bip_#_Foot,",
     ""},
    {{"l", "r"},
     "p=hip,1=abdomenLower,2=chestLower,3=chestUpper,n=neckLower,h=head,c=#Collar,u=#ShldrBend,"
     "U=#ShldrTwist,f=#ForearmBend,F=#ForearmTwist,w=#Hand,m=#Mid1,M=#Mid2,l=#ThighBend,"
     "L=#ThighTwist,k=#Shin,a=#Foot,b=#Toe,",
     ""},
    {{"l", "r"},
     "p=root,1=lowerback,2=upperback,3=thorax,n=lowerneck,h=head,c=#clavicle,u=#humerus,f=#radius,"
     "w=#wrist,l=#femur,k=#tibia,a=#foot,b=#toes,",
     ""},
    {{"Left", "Right"},
     "p=Hips,1=Chest,n=Neck,h=Head,c=#Collar,u=#Shoulder,f=#Elbow,w=#Wrist,l=#Hip,k=#Knee,a=#"
     "Ankle,",
     ""},
    {{"L", "R"},
     "r=Bip01,p=Bip01 Pelvis,1=Bip01 Spine,2=Bip01 Spine1,n=Bip01 Neck,h=Bip01 Head,"
     "c=Bip01 # Clavicle,u=Bip01 # UpperArm,f=Bip01 # Forearm,w=Bip01 # Hand,t=Bip01 # Finger0,"
     "T=Bip01 # Finger01,i=Bip01 # Finger1,I=Bip01 # Finger11,l=Bip01 # Thigh,k=Bip01 # Calf,"
     "a=Bip01 # Foot,b=Bip01 # Toe0,",
     "l1cn"},
    /* "Leg" is the thigh, and hands and feet hang from the root. */
    {{"L", "R"},
     "r=Bone,p=Body,1=Abdomen,2=Torso,n=Neck,h=Head,u=Arm.#,f=LowerArm.#,w=Palm.#,l=Leg.#,"
     "k=LowerLeg.#,a=Foot.#,",
     "arwr"},
};

typedef struct variation {
    bool nameless;
    mwi_vec3 (*bend)(mwi_vec3 at, mwi_human_bone bone, size_t row);
    const mwi_quat *turn;
} variation;

static size_t row_of(char key) {
    size_t row = 0;
    while (joints[row].key != key) {
        row++;
    }
    return row;
}

static const char *name_of(fixture *f, const naming *rig, size_t row, size_t side) {
    const char *at = strstr(rig->names, (char[]){joints[row].key, '=', 0});
    if (at == NULL) {
        return NULL;
    }
    char name[64] = "";
    for (at += 2; *at != ','; at++) {
        const size_t length = strlen(name);
        snprintf(name + length, sizeof name - length, "%s",
                 *at == '#' ? rig->sides[side] : (char[]){*at, 0});
    }
    return mwi_arena_string(&f->job, f->scene->arena, name);
}

static char parent_key(const naming *rig, size_t row) {
    for (const char *pair = rig->parents; *pair != '\0'; pair += 2) {
        if (pair[0] == joints[row].key) {
            return pair[1];
        }
    }
    return joints[row].parent;
}

/* Makes the fixture's scene, and says which node each bone is. */
static void build(fixture *f, const naming *rig, variation how, mw_index *expected) {
    fixture_clear(f);
    f->scene = mw_scene_create(f->ctx, NULL);
    memset(expected, 0xff, (MWI_HUMAN_BONES + 1) * sizeof *expected);
    mw_index nodes[JOINTS][2] = {{0}};
    for (size_t i = 0; i < 2 * (size_t)JOINTS; i++) {
        const size_t row = i / 2;
        const size_t side = i % 2;
        const char *name = name_of(f, rig, row, side);
        const char key = parent_key(rig, row);
        const mw_index parent = key != 0 ? nodes[row_of(key)][side] : MW_NONE;
        if (name == NULL || (side == 1 && joints[row].at.x == 0)) {
            nodes[row][side] = name == NULL ? parent : nodes[row][0];
            continue;
        }
        const mwi_human_bone bone = joints[row].bone;
        mwi_vec3 at = how.bend != NULL ? how.bend(joints[row].at, bone, row) : joints[row].at;
        at.x *= side == 0 ? 1 : -1;
        at = how.turn != NULL ? mwi_scale(mwi_quat_rotate(*how.turn, at), 100) : at;
        const mw_index node = nodes[row][side] = mwi_node_add(&f->job, f->scene);
        if (parent != MW_NONE) {
            const mwi_matrix above = mwi_node_world(f->scene, parent);
            at = mwi_sub(at, mwi_matrix_column(&above, 3));
            mwi_node_link(f->scene, parent, node);
        }
        f->scene->nodes.items[node].name = how.nameless ? NULL : name;
        mwi_vec3_store(f->scene->nodes.items[node].transform.translation, at);
        expected[bone == OTHER ? OTHER : mwi_human_sided(bone, side)] = node;
    }
    f->pose = mwi_pose_create(&f->job, f->scene);
}

static mwi_humanoid find(fixture *f) {
    mwi_humanoid humanoid;
    assert_true(mwi_humanoid_find(&f->job, f->pose, &humanoid));
    return humanoid;
}

static mwi_humanoid assert_recognised(fixture *f, const naming *rig, variation how) {
    mw_index expected[MWI_HUMAN_BONES + 1];
    build(f, rig, how, expected);
    const mwi_humanoid humanoid = find(f);
    assert_string_equal(humanoid.problem, "");
    assert_true(humanoid.found);
    for (mwi_human_bone bone = MWI_HIPS; bone < MWI_HUMAN_BONES; bone++) {
        if (humanoid.nodes[bone] != expected[bone]) {
            fail_msg("%s is node %u and not %u in %.50s", mwi_human_bone_name(bone),
                     humanoid.nodes[bone], expected[bone], rig->names);
        }
    }
    return humanoid;
}

static void the_table_is_vrms(void **state) {
    (void)state;
    assert_int_equal(MWI_HUMAN_BONES, 55);
    assert_string_equal(mwi_human_bone_name(MWI_RIGHT_THUMB), "rightThumbMetacarpal");
    assert_string_equal(mwi_human_bone_name(MWI_LEFT_LITTLE + 1), "leftLittleIntermediate");
    assert_int_equal(mwi_human_bone_parent(MWI_RIGHT_RING), MWI_RIGHT_HAND);
}

static void each_naming_is_recognised(void **state) {
    assert_recognised(*state, &unreal, (variation){0});
    assert_recognised(*state, &rigify, (variation){0});
    for (size_t i = 0; i < MWI_COUNT(others); i++) {
        assert_recognised(*state, &others[i], (variation){0});
    }
}

static void rigifys_limbs_need_not_hang_from_its_spine(void **state) {
    naming rig = rigify;
    rig.parents = "lrcrur";
    assert_recognised(*state, &rig, (variation){0});
}

static void named_bones_need_not_be_each_others_children(void **state) {
    naming rig = unreal;
    rig.parents = "u3f3w3kpap";
    rig.names =
        "p=pelvis,1=spine_01,u=upperarm_#,f=lowerarm_#,w=hand_#,l=thigh_#,k=calf_#,a=foot_#,";
    assert_recognised(*state, &rig, (variation){0});
}

static void toes_outweigh_misnamed_sides(void **state) {
    naming rig = unreal;
    rig.sides[0] = "r";
    rig.sides[1] = "l";
    assert_recognised(*state, &rig, (variation){0});
}

static mwi_vec3 lower_arms(mwi_vec3 at, mwi_human_bone bone, size_t row) {
    (void)bone;
    const double out = at.x - 0.18;
    const double over = at.y - 1.44;
    const bool is_arm = row > row_of('u') && row < row_of('l');
    return is_arm
               ? (mwi_vec3){0.18 + 0.28 * out + 0.96 * over, 1.44 - 0.96 * out + 0.28 * over, at.z}
               : at;
}

static void shape_serves_in_any_pose_and_axes(void **state) {
    for (size_t i = 0; i < 24; i++) {
        double values[4];
        random_fill(values, 4, -1, 1);
        const mwi_quat turn = mwi_quat_unit(mwi_quat_load(values));
        const variation how = {true, i % 2 == 0 ? lower_arms : NULL, &turn};
        const mwi_humanoid found = assert_recognised(*state, i % 4 < 2 ? &unreal : &rigify, how);
        assert_true(mwi_dot(found.up, mwi_quat_rotate(turn, (mwi_vec3){0, 1, 0})) > 0.95);
        assert_true(mwi_dot(found.forward, mwi_quat_rotate(turn, (mwi_vec3){0, 0, 1})) > 0.9);
        assert_near(mwi_dot(mwi_cross(found.left, found.up), found.forward), 1, 1e-12);
    }
}

static void feet_that_hang_from_the_root_are_found_by_shape(void **state) {
    naming rig = others[0];
    rig.names = "r=,p=,1=,n=,h=,u=,f=,w=,l=,k=,a=,b=,";
    rig.parents = "ar";
    assert_recognised(*state, &rig, (variation){.nameless = true});
}

/* As in Biped, whose pelvis is level with its thighs. */
static mwi_vec3 lower_hips(mwi_vec3 at, mwi_human_bone bone, size_t row) {
    (void)row;
    return bone == MWI_HIPS ? (mwi_vec3){0, 0.93, 0} : at;
}

static void limbs_may_hang_from_a_nameless_spine_and_neck(void **state) {
    const naming rig = {{"", ""}, "r=,p=,1=,2=,n=,h=,c=,u=,f=,w=,l=,k=,a=,b=,", "l1cn"};
    assert_recognised(*state, &rig, (variation){.nameless = true, .bend = lower_hips});
}

static mw_index add_joint(fixture *f, mw_index parent, mwi_vec3 offset) {
    const mw_index node = mwi_node_add(&f->job, f->scene);
    mwi_node_link(f->scene, parent, node);
    mwi_vec3_store(f->scene->nodes.items[node].transform.translation, offset);
    return node;
}

static void joints_for_a_face_and_each_toe_change_nothing(void **state) {
    fixture *f = *state;
    mw_index expected[MWI_HUMAN_BONES + 1];
    build(f, &unreal, (variation){.nameless = true}, expected);
    const mw_index face = add_joint(f, expected[MWI_HEAD], (mwi_vec3){0, 0, 0});
    for (int i = -2; i <= 2; i++) {
        add_joint(f, face, (mwi_vec3){0.02 * i, 0.05, 0.08});
        add_joint(f, expected[MWI_LEFT_TOES], (mwi_vec3){0.015 * i, 0, 0.02});
        add_joint(f, expected[MWI_RIGHT_TOES], (mwi_vec3){0.015 * i, 0, 0.02});
    }
    mw_pose_free(f->pose);
    f->pose = mwi_pose_create(&f->job, f->scene);
    const mwi_humanoid humanoid = find(f);
    assert_memory_equal(humanoid.nodes, expected, sizeof humanoid.nodes);
}

static void a_rig_with_z_up_has_those_axes_exactly(void **state) {
    const mwi_quat turn = {sqrt(0.5), 0, 0, sqrt(0.5)};
    const mwi_humanoid found = assert_recognised(*state, &others[0], (variation){.turn = &turn});
    assert_true(found.up.z == 1 && found.forward.y == -1 && found.left.x == 1);
}

/* The spine goes forwards from the hips, and the arms go down. */
static mwi_vec3 on_all_fours(mwi_vec3 at, mwi_human_bone bone, size_t row) {
    const mwi_vec3 arm = lower_arms(at, bone, row);
    if (row > row_of('u') && row < row_of('l')) {
        return (mwi_vec3){arm.x, arm.y - 0.46, 0.46 + arm.z};
    }
    return row > row_of('p') && row < row_of('l') ? (mwi_vec3){at.x, 0.98, at.y - 0.98} : at;
}

static void an_animal_is_refused_whatever_its_names(void **state) {
    mw_index expected[MWI_HUMAN_BONES + 1];
    for (int nameless = 0; nameless < 2; nameless++) {
        build(*state, &others[0], (variation){nameless != 0, on_all_fours, NULL}, expected);
        const mwi_humanoid humanoid = find(*state);
        assert_false(humanoid.found);
        assert_contains(humanoid.problem, "its legs do not continue the line of its spine");
    }
}

static void missing_bones_are_named(void **state) {
    static const char *const cases[][3] = {
        {"p=Hips,1=Spine,u=#Arm,f=#ForeArm,w=#Hand,", "",
         "no joint matches leftUpperLeg, leftLowerLeg, rightUpperLeg, rightLowerLeg"},
        {"p=Hips,1=Spine,u=#Arm,l=#UpLeg,k=#Leg,", "",
         "no joint matches leftLowerArm, rightLowerArm"},
        {"u=#Arm,f=#ForeArm,l=#UpLeg,k=#Leg,", "", "no joint matches hips"},
        {"p=a,1=b,2=c,", "", "no joints are named or placed as a pair of legs and a pair of arms"},
    };
    for (size_t i = 0; i < MWI_COUNT(cases); i++) {
        mw_index expected[MWI_HUMAN_BONES + 1];
        build(*state, &(naming){{"Left", "Right"}, cases[i][0], cases[i][1]}, (variation){0},
              expected);
        const mwi_humanoid humanoid = find(*state);
        assert_false(humanoid.found);
        assert_string_equal(humanoid.problem, cases[i][2]);
    }
}

static void declare(fixture *f, const mw_index *nodes, bool is_old) {
    char text[4096];
    size_t length = (size_t)snprintf(text, sizeof text,
                                     "{\"extensions\":{\"%s\":{\"humanoid\":{"
                                     "\"humanBones\":%s",
                                     is_old ? "VRM" : "VRMC_vrm", is_old ? "[{}" : "{\"other\":{}");
    for (mwi_human_bone bone = MWI_HIPS; bone < MWI_HUMAN_BONES; bone++) {
        const char *name =
            is_old && bone == MWI_LEFT_THUMB ? "leftThumbProximal" : mwi_human_bone_name(bone);
        if (nodes[bone] != MW_NONE) {
            length += (size_t)snprintf(text + length, sizeof text - length,
                                       ",%s\"%s\"%s\"node\":%u}", is_old ? "{\"bone\":" : "", name,
                                       is_old ? "," : ":{", nodes[bone]);
        }
    }
    snprintf(text + length, sizeof text - length, "%s}}}}", is_old ? "]" : "}");
    f->scene->json = mwi_arena_string(&f->job, f->scene->arena, text);
}

static void a_vrm_files_own_list_comes_first(void **state) {
    fixture *f = *state;
    mw_index nodes[MWI_HUMAN_BONES + 1];
    for (int is_old = 0; is_old < 2; is_old++) {
        build(f, &unreal, (variation){0}, nodes);
        nodes[MWI_SPINE] = nodes[MWI_CHEST];
        nodes[MWI_CHEST] = nodes[MWI_LEFT_THUMB + 1] = MW_NONE;
        nodes[MWI_RIGHT_THUMB] = nodes[MWI_RIGHT_THUMB + 1] = MW_NONE;
        declare(f, nodes, is_old != 0);
        mwi_humanoid humanoid = find(f);
        assert_memory_equal(humanoid.nodes, nodes, sizeof humanoid.nodes);

        /* A list that contradicts the hierarchy is passed over. */
        const mw_index hand = nodes[MWI_LEFT_HAND];
        nodes[MWI_LEFT_HAND] = nodes[MWI_HEAD];
        declare(f, nodes, is_old != 0);
        humanoid = find(f);
        assert_int_equal(humanoid.nodes[MWI_LEFT_HAND], hand);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_table_is_vrms),
        TEST(each_naming_is_recognised),
        TEST(rigifys_limbs_need_not_hang_from_its_spine),
        TEST(named_bones_need_not_be_each_others_children),
        TEST(toes_outweigh_misnamed_sides),
        TEST(shape_serves_in_any_pose_and_axes),
        TEST(feet_that_hang_from_the_root_are_found_by_shape),
        TEST(limbs_may_hang_from_a_nameless_spine_and_neck),
        TEST(joints_for_a_face_and_each_toe_change_nothing),
        TEST(a_rig_with_z_up_has_those_axes_exactly),
        TEST(an_animal_is_refused_whatever_its_names),
        TEST(missing_bones_are_named),
        TEST(a_vrm_files_own_list_comes_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
