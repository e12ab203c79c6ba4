// One source's drops. Each is born again every life, from where the source was at that moment.
Shader "Hidden/vrflow/Spray"
{
    Properties { _Pull ("Pull", Vector) = (0, 0, 0, 0) }
    SubShader
    {
        Tags { "Queue" = "Transparent" "IgnoreProjector" = "True" "DisableBatching" = "True" }
        Pass
        {
            Cull Off
            ZWrite Off
            Blend SrcAlpha OneMinusSrcAlpha, One OneMinusSrcAlpha

            CGPROGRAM
            #pragma target 3.5
            #pragma vertex vert
            #pragma fragment frag
            #include "../../Layer.cginc"
            #include "../../Passes/Spray.hlsl"

            #define SLOTS 128.0
            #define SLOTS_IN_A_LIFE 124.0
            #define TEXELS 5.0

            VRF_TEXTURE _History;
            float4 _Cycle; // the present in lives, the count of drops, the present in slots, and 1 if it is held

            float4 History(float column, float slot)
            {
                float across = (column + 0.5) / TEXELS;
                float4 earlier = VRF_NEAREST(_History, float2(across, frac((floor(slot) + 0.5) / SLOTS)));
                float4 later = VRF_NEAREST(_History, float2(across, frac((floor(slot) + 1.5) / SLOTS)));
                return lerp(earlier, later, _Cycle.w * frac(slot));
            }

            Varyings Place(Attributes v)
            {
                float lives = _Cycle.x - v.uv.z / _Cycle.y;
                // Sixteenths, since the count of lives starts again after 16.
                float3 random = frac(v.color.xyz + floor(lives) * float3(7.0, 5.0, 9.0) / 16.0);
                float slot = _Cycle.z - frac(lives) * SLOTS_IN_A_LIFE;
                float4 start = History(0.0, slot);
                Varyings o = Unseen();
                if (random.z < start.w)
                {
                    float4 cone = History(1.0, slot);
                    float2 jet = History(2.0, slot).xy;
                    o = placeDrop(start.xyz, frac(lives) * u_life, float4(normalize(cone.xyz), jet.y),
                        float4(random.xy, cone.w, jet.x), History(3.0, slot), History(4.0, slot), v.uv.xy);
                }
                return o;
            }

            float4 Shade(Varyings i) { return shade(i); }

            #include "../../Draw.cginc"
            ENDCG
        }
    }
}
