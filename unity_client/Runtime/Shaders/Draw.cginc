// The entry points of every shader that draws, with single-pass stereo. Shade returns sRGB.
// With VRF_MORE_VARYINGS, Place has two more vectors to give, and Shade takes them.
struct Interpolated
{
    float4 position : SV_POSITION;
    float4 color : TEXCOORD0;
    float4 shape : TEXCOORD1;
    float3 toEye : TEXCOORD2;
#ifdef VRF_MORE_VARYINGS
    float4 first : TEXCOORD3;
    float4 second : TEXCOORD4;
#endif
    UNITY_VERTEX_OUTPUT_STEREO
};

Interpolated vert(Attributes v)
{
    Interpolated o;
    UNITY_SETUP_INSTANCE_ID(v);
    UNITY_INITIALIZE_OUTPUT(Interpolated, o);
    UNITY_INITIALIZE_VERTEX_OUTPUT_STEREO(o);
#ifdef VRF_MORE_VARYINGS
    Varyings placed = Place(v, o.first, o.second);
#else
    Varyings placed = Place(v);
#endif
    o.position = placed.position;
    o.color = placed.color;
    o.shape = placed.shape;
    o.toEye = placed.toEye;
    return o;
}

float4 frag(Interpolated i) : SV_Target
{
    UNITY_SETUP_STEREO_EYE_INDEX_POST_VERTEX(i);
    Varyings varyings = { float4(0.0, 0.0, 0.0, 1.0), i.color, i.shape, i.toEye };
#ifdef VRF_MORE_VARYINGS
    float4 color = Shade(varyings, i.first, i.second);
#else
    float4 color = Shade(varyings);
#endif
#ifndef UNITY_COLORSPACE_GAMMA
    color.rgb = GammaToLinearSpace(color.rgb);
#endif
    return color;
}
