// Colours any mesh by the speed of the flow where it stands, from the globals that the client sets.
Shader "vrflow/Speed Tint"
{
    Properties
    {
        _TopSpeed ("Speed that shows as white, m/s", Float) = 5
    }
    SubShader
    {
        Tags { "Queue" = "Transparent" }
        Pass
        {
            CGPROGRAM
            #pragma target 3.5
            #pragma vertex vert
            #pragma fragment frag
            #include "UnityCG.cginc"
            #include "Packages/org.vrflow.client/Runtime/Shaders/Velocity.cginc"

            float _TopSpeed;

            struct Attributes
            {
                float4 position : POSITION;
                UNITY_VERTEX_INPUT_INSTANCE_ID
            };

            struct Varyings
            {
                float4 position : SV_POSITION;
                float3 world : TEXCOORD0;
                UNITY_VERTEX_OUTPUT_STEREO
            };

            Varyings vert(Attributes v)
            {
                Varyings o;
                UNITY_SETUP_INSTANCE_ID(v);
                UNITY_INITIALIZE_OUTPUT(Varyings, o);
                UNITY_INITIALIZE_VERTEX_OUTPUT_STEREO(o);
                o.position = UnityObjectToClipPos(v.position);
                o.world = mul(unity_ObjectToWorld, v.position).xyz;
                return o;
            }

            float4 frag(Varyings i) : SV_Target
            {
                float share = saturate(length(VrflowVelocityAt(i.world).xyz) / _TopSpeed);
                return float4(share, share, share, 1.0);
            }
            ENDCG
        }
    }
}
