Shader "Hidden/vrflow/Fall"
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
            #include "../../Passes/Fall.hlsl"

            float _Count;

            Varyings Place(Attributes v)
            {
                Varyings o = Unseen();
                if (v.position.z < _Count)
                    o = place(v.position.z, v.position.xy);
                return o;
            }

            float4 Shade(Varyings i) { return shade(i); }

            #include "../../Draw.cginc"
            ENDCG
        }
    }
}
