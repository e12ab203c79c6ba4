Shader "Hidden/vrflow/Slice"
{
    Properties { _Pull ("Pull", Vector) = (0, 0, 0, 0) _ZWrite ("ZWrite", Float) = 1 }
    SubShader
    {
        Tags { "Queue" = "Transparent" "IgnoreProjector" = "True" "DisableBatching" = "True" }
        Pass
        {
            Cull Off
            ZWrite [_ZWrite]
            Blend SrcAlpha OneMinusSrcAlpha, One OneMinusSrcAlpha

            CGPROGRAM
            #pragma target 3.5
            #pragma vertex vert
            #pragma fragment frag
            #include "../../Layer.cginc"
            #include "../../Passes/Cut.hlsl"

            float _Quantity;

            Varyings Place(Attributes v) { return placeOnGrid(float2(v.position.x, 0.5 + 0.5 * v.position.y)); }
            float4 Shade(Varyings i) { return shade(i, (int)_Quantity, u_minus_shape.x > 0.0); }

            #include "../../Draw.cginc"
            ENDCG
        }
    }
}
