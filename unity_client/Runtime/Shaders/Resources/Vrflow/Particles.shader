Shader "Hidden/vrflow/Particles"
{
    Properties { _Pull ("Pull", Vector) = (0, 0, 0, 0) }
    SubShader
    {
        Tags { "Queue" = "Transparent" "IgnoreProjector" = "True" "DisableBatching" = "True" }
        Pass
        {
            Cull Off
            ZWrite On
            Blend SrcAlpha OneMinusSrcAlpha, One OneMinusSrcAlpha

            CGPROGRAM
            #pragma target 3.5
            #pragma vertex vert
            #pragma fragment frag
            #include "../../Layer.cginc"
            #include "../../Passes/Spheres.hlsl"

            float4 _Place; // where the columns x, y, z and size start, or -1
            float3 _Motion; // the same for vx, vy and vz
            float _Size; // where they have none of their own

            Varyings Place(Attributes v)
            {
                float4 sphere = Columns(_Place, v.position.z, _Size);
                sphere.w = v.position.z < _Items.x ? sphere.w : 0.0;
                float4 motion = Columns(float4(_Motion, _Items.y), v.position.z, 0.0);
                return place(sphere, motion, float2(2.0 * v.position.x - 1.0, v.position.y));
            }

            float4 Shade(Varyings i) { return shade(i, i.shape.xy); }

            #include "../../Draw.cginc"
            ENDCG
        }
    }
}
