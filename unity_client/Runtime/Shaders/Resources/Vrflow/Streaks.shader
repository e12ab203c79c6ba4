Shader "Hidden/vrflow/Streaks"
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
            #include "../../Passes/Streaks.hlsl"

            Varyings Place(Attributes v) { return place(v.position.z, v.position.xy); }
            float4 Shade(Varyings i) { return shade(i); }

            #include "../../Draw.cginc"
            ENDCG
        }
    }
}
