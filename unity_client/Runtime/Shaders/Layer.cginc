// Binds Drawing.hlsl to Unity. A shader that draws includes this and its pass, defines Place(v) and Shade(i), and then
// includes Draw.cginc.
// A mesh's own space is the scene's right-handed one, and its matrix holds the mirror, so nothing is culled.
// Each also lists _Pull as a property, which keeps it out of URP's SRP Batcher. That would take these uniforms
// for globals, and draw a run of materials with the values of one.
#include "Common.cginc"

// A mesh of strips has only a position, which is a quad's corner and its index.
struct Attributes
{
    float3 position : POSITION;
    float3 normal : NORMAL;
    float4 color : COLOR;
    float4 uv : TEXCOORD0;
    UNITY_VERTEX_INPUT_INSTANCE_ID
};

float4 _Pull; // x: the share of its distance by which something wins the depth test

#define VRF_CAMERA
float3 toWorld(float4 pointOrVector) { return mul(unity_ObjectToWorld, pointOrVector).xyz; }
float3 rightHanded(float3 direction) { return direction * float3(1.0, 1.0, -1.0); }
float3 toEye(float3 world) { return _WorldSpaceCameraPos.xyz - world; }
float4 toClip(float3 world) { return mul(UNITY_MATRIX_VP, float4(world + _Pull.x * toEye(world), 1.0)); }
float depthOf(float3 world) { return length(toEye(world)); } // which does not change as the head turns
float focal() { return 0.5 * _ScreenParams.y * abs(UNITY_MATRIX_P[1][1]); }
#include "Drawing.hlsl"

// A layer's columns, one after another.
VRF_TEXTURE _Columns;
float2 _Items; // their count, and where the column "value" starts or -1

float Column(float start, float index, float otherwise)
{
    return start < 0.0 ? otherwise : VRF_NEAREST(_Columns, inTable(start + index)).x;
}

float4 Columns(float4 starts, float index, float lastOtherwise)
{
    return float4(Column(starts.x, index, 0.0), Column(starts.y, index, 0.0), Column(starts.z, index, 0.0),
        Column(starts.w, index, lastOtherwise));
}

// A vertex that is not drawn.
Varyings Unseen()
{
    Varyings o = (Varyings)0;
    o.position = toClipIf(false, (float3)0.0);
    return o;
}
