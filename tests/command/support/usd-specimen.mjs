// A text layer with a little of all that USD holds, and the layer that it refers to.

const IDENTITY = '((1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1))';

/** Its points are long enough to be converted only when they are asked for. */
const SQUARE = `
    int[] faceVertexCounts = [3, 3]
    int[] faceVertexIndices = [0, 1, 2, 0, 2, 3,]
    point3f[] points = [(0.00000000, 0.00000000, 0.00000000), (1.00000000, 0.00000000, -0.0000000),
      (1.00000000, 1.00000000, 0.00000000), (0e0, 1, 0)]
    texCoord2f[] primvars:st = [(0, 0), (1, 1)] (interpolation = "faceVarying")
    int[] primvars:st:indices = [0, 1, 1, 0, 0, 1]`;

export const USD_PART = `#usda 1.0
(defaultPrim = "Part"; timeCodesPerSecond = 48)
def Xform "Part" (variants = { string shape = "flat" }; prepend variantSets = "shape") {
  variantSet "shape" = {
    "flat" {
      def Mesh "Square" {${SQUARE}
        def GeomSubset "Half" {
          uniform token familyName = "materialBind"
          int[] indices = [1]
          rel material:binding = </Part/Paint>
        }
      }
    }
    "round" {
      def Sphere "Ball" { double radius = 2; }
    }
  }
  def Material "Paint" {
    token outputs:surface.connect = </Part/Paint/Surface.outputs:surface>
    def Shader "Surface" {
      uniform token info:id = "UsdPreviewSurface"
      color3f inputs:diffuseColor.connect = <../Image.outputs:rgb>
      token outputs:surface
    }
    def Shader "Image" {
      uniform token info:id = "UsdUVTexture"
      asset inputs:file = @wood.png@
      float3 outputs:rgb
    }
  }
}
`;

/** Its part has an ending that a folder run passes over. */
export const USD_SCENE = `#usda 1.0
(
  """A comment."""
  upAxis = "Z"; metersPerUnit = 1; startTimeCode = 0; endTimeCode = 2
  customLayerData = { dictionary by = { string[] names = ['a\\'b'] } }
)
def Xform "World" {
  class "Raised" { double3 xformOp:translate = (0, 0, 1); }
  def "Left" (
    instanceable = true
    prepend references = @part.layer@ (offset = 1; scale = 2)
    inherits = </World/Raised>
  ) {
    quatf xformOp:orient.timeSamples = { 0: (1, 0, 0, 0), 2: (0, 0, 1, 0), }
    uniform token[] xformOpOrder = ["xformOp:translate", "xformOp:orient"]
  }
  def PointInstancer "Crowd" {
    rel prototypes = [</World/Crowd/Box>]
    int[] protoIndices = [0, 0]
    point3f[] positions = [(2, 0, 0), (4, 0, 0)]
    quath[] orientations = [(1, 0, 0, 0), (0, 1, 0, 0)]
    def Cube "Box" { color3f[] primvars:displayColor = [(1, 0, 0)]; }
  }
  def SkelRoot "Figure" {
    def Skeleton "Bones" (prepend apiSchemas = ["SkelBindingAPI"]) {
      uniform token[] joints = ["hip", "hip/knee"]
      uniform matrix4d[] bindTransforms = [${IDENTITY}, ${IDENTITY}]
      uniform matrix4d[] restTransforms = [${IDENTITY}, ${IDENTITY}]
      rel skel:animationSource = <../Step>
    }
    def SkelAnimation "Step" {
      uniform token[] joints = ["hip/knee"]
      float3[] translations.timeSamples = { 0: [(0, 0, 0)], 2: [(0, 1, 0)] }
      quatf[] rotations = [(1, 0, 0, 0)]
      half3[] scales = [(1, 1, 1)]
      uniform token[] blendShapes = ["up"]
      float[] blendShapeWeights.timeSamples = { 0: [0], 2: [1] }
    }
    def Mesh "Skin" (prepend apiSchemas = ["SkelBindingAPI"]) {${SQUARE}
      int[] primvars:skel:jointIndices = [0, 0, 1, 1] (interpolation = "vertex"; elementSize = 1)
      float[] primvars:skel:jointWeights = [1, 1, 1, 1] (interpolation = "vertex"; elementSize = 1)
      rel skel:skeleton = <../Bones>
      uniform token[] skel:blendShapes = ["up"]
      rel skel:blendShapeTargets = <Up>
      def BlendShape "Up" {
        uniform vector3f[] offsets = [(0, 0, 1)]
        uniform int[] pointIndices = [2]
      }
    }
  }
  def Mesh "Seamed" {
    uniform token subdivisionScheme = "none"
    int[] faceVertexCounts = [5, 3]
    int[] faceVertexIndices = [0, 1, 2, 3, 4, 1, 0, 2]
    point3f[] points = [(0, 0, 0), (2, 0, 0), (1, 1, 1), (2, 2, 0), (0, 2, 0)]
    texCoord2f[] primvars:st = [(0, 0), (1, 1)] (interpolation = "faceVarying")
    int[] primvars:st:indices = [0, 0, 0, 0, 0, 1, 1, 0]
  }
  def Camera "Eye" { token visibility.timeSamples = { 0: "inherited", 1: "invisible" }; }
  def SphereLight "Lamp" { float inputs:intensity = 5; } # the last prim
}
`;
