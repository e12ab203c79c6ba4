// An opaque one is not blended, which lets a headset skip what lies behind it. A vertex's seams are in its uv.
Shader "Hidden/vrflow/Surface"
{
    Properties { _Pull ("Pull", Vector) = (0, 0, 0, 0) _Source ("Source", Float) = 1 _Destination ("Destination", Float) = 0 }
    SubShader
    {
        Tags { "Queue" = "Transparent" "IgnoreProjector" = "True" "DisableBatching" = "True" }
        Pass
        {
            Cull Off
            ZWrite On
            Blend [_Source] [_Destination], One [_Destination]

            CGPROGRAM
            #pragma target 3.5
            #pragma vertex vert
            #pragma fragment frag
            #include "../../Layer.cginc"
            #include "../../Passes/Surface.hlsl"

            float4 _Ice; // where the columns frost, snow, rime and glaze start, or -1
            float3 _Fluid; // the same for wet and gel, and 1 if there is any coat

            #define VRF_MORE_VARYINGS
            Varyings Place(Attributes v, out float4 ice, out float4 more)
            {
                ice = Columns(_Ice, v.uv.z, 0.0);
                more = float4(Column(_Fluid.x, v.uv.z, 0.0), Column(_Fluid.y, v.uv.z, 0.0), v.uv.xy);
                return place(v.position, v.normal, Column(_Items.y, v.uv.z, 0.0));
            }

            float4 Shade(Varyings i, float4 ice, float4 more) { return shade(i, ice, more, _Fluid.z > 0.5); }

            #include "../../Draw.cginc"
            ENDCG
        }
    }
}
