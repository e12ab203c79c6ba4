Shader "Hidden/vrflow/Sky"
{
    Properties { _Pull ("Pull", Vector) = (0, 0, 0, 0) }
    SubShader
    {
        Tags { "Queue" = "Transparent" "IgnoreProjector" = "True" "DisableBatching" = "True" }
        Pass
        {
            Cull Off
            ZWrite Off
            Blend Off

            CGPROGRAM
            #pragma target 3.5
            #pragma vertex vert
            #pragma fragment frag
            #include "../../Layer.cginc"
            #include "../../Passes/Sky.hlsl"

            Varyings Place(Attributes v) { return place(v.position); }
            float4 Shade(Varyings i) { return shade(i); }

            #include "../../Draw.cginc"
            ENDCG
        }
    }
}
