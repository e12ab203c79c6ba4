Shader "Hidden/vrflow/Soften"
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
            #include "../../Passes/Soften.hlsl"
            #include "../../Pass.cginc"
            ENDCG
        }
    }
}
