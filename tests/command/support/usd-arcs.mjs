// A stage with every kind of arc and list edit. It refers to the specimen's part.layer.

export const USD_ARCS = `#usda 1.0
(subLayers = [@part.layer@ (offset = 2), @missing.usda@])
class "Base" { def Cube "Box" {} }
def "Kit" (variantSets = ["size", "unset"]; variants = { string size = "big" }) {
  variantSet "size" = {
    "big" (specializes = </Base>) {
      class "Local" { rel proxyPrim = </Kit/Box> }
      def "Piece" (inherits = </Kit/Local>) {}
    }
  }
  variantSet "unset" = { "one" {} }
}
def "A" (references = [</Kit>, </Nothing>]; instanceable = true) {}
def "B" (references = </Kit/Piece>; payload = @part.layer@</Part/Square>) {}
def "C" (
  prepend references = </Kit>
  append references = [</Base>, </B>]
  add references = </A>
  delete references = </Part>
  reorder references = [</Base>, </Kit>]
) {
  reorder nameChildren = ["Piece", "Box"]
  over "Local" (active = false) {}
}
`;
