// A text layer with the rarer forms of skins, blend shapes, sampled points and instancers.

const MIRROR = '((-1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1))';
const FACE = 'int[] faceVertexCounts = [3]; int[] faceVertexIndices = [0, 1, 2]';

export const USD_MOTION = `#usda 1.0
(endTimeCode = 2)
def PointInstancer "Crowd" (inactiveIds = [5]) {
  rel prototypes = [<Figure>, <Tuft>]
  int[] protoIndices.timeSamples = { 0: [0, 0], 2: [0, 1, 1] }
  int64[] invisibleIds.timeSamples = { 0: [], 1: [0] }
  point3f[] positions.timeSamples = {
    0: [(0, 0, 0), (2, 0, 0)], 2: [(0, 0, 0), (4, 0, 0), (6, 0, 0)] }
  def SkelRoot "Figure" {
    rel skel:skeleton = <Bones>
    rel skel:animationSource = <Step>
    def Skeleton "Bones" {
      token visibility = "invisible"
      token[] joints = ["a/b", "a"]
      matrix4d[] restTransforms = [${MIRROR}, ${MIRROR}]
    }
    def SkelAnimation "Step" {
      token[] joints = ["a"]
      float3[] translations.timeSamples = { 0: [(0, 0, 0)], 1: [(0, 1, 0)], 2: [] }
      quatf[] rotations = [(1, 0, 0, 0)]
      half3[] scales = [(1, 1, 1)]
      token[] blendShapes = ["up"]
      float[] blendShapeWeights.timeSamples = { 0: [0], 2: [1] }
    }
    def Mesh "Skin" {
      ${FACE}
      point3f[] points.timeSamples = {
        0: [(0, 0, 0), (1, 0, 0), (0, 1, 0)], 1: [(0, 0, 0), (1, 0, 0), (0, 1, 1)] }
      token[] skel:joints = ["a", "c"]
      matrix4d primvars:skel:geomBindTransform = ${MIRROR}
      int[] primvars:skel:jointIndices = [0, 1] (interpolation = "vertex"; elementSize = 1)
      int[] primvars:skel:jointIndices:indices = [0, 0, 1]
      float[] primvars:skel:jointWeights = [1, 0, 1] (interpolation = "vertex")
      token[] skel:blendShapes = ["up"]
      rel skel:blendShapeTargets = <Up>
      def BlendShape "Up" {
        vector3f[] offsets = [(0, 0, 1)]
        vector3f[] inbetweens:half = [(1, 0, 0)] (weight = 0.25)
        int[] pointIndices = [2]
      }
    }
  }
  def PointInstancer "Tuft" {
    rel prototypes = <Blade>
    int[] protoIndices = [0, 0, 0]
    int64[] ids = [7, 8, 9]
    point3f[] positions = [(0, 0, 0), (1, 0, 0), (2, 0, 0)]
    float3[] scales = [(1, 2, 1), (1, 1, 1), (-1, 1, 1)]
    def Mesh "Blade" {
      ${FACE}
      point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]
      float xformOp:rotateZ = 30
      token[] xformOpOrder = ["xformOp:rotateZ"]
    }
  }
}
`;
