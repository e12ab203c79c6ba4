// A velocity in m/s, for the app's own shaders.
Shader "Hidden/vrflow/Units"
{
    SubShader
    {
        Pass
        {
            Cull Off
            ZWrite Off
            ZTest Always

            CGPROGRAM
            #pragma target 3.5
            #pragma vertex vert
            #pragma fragment frag
            #include "../../Common.cginc"
            #include "../../Cells.hlsl"

            VRF_TEXTURE u_field;
            float3 u_offset;
            float3 u_scale;

            float4 compute(float2 uv)
            {
                float4 texel = VRF_LINEAR(u_field, uv);
                return step(0.5, texel.w) * float4(nearestHalves(u_offset + u_scale * texel.xyz), 1.0);
            }

            #include "../../Pass.cginc"
            ENDCG
        }
    }
}
