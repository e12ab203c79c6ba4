// For a shader of your own: the flow at a point of the world, from the globals that the client sets.
// Include it as "Packages/org.vrflow.client/Runtime/Shaders/Velocity.cginc", after UnityCG.cginc.
#ifndef VRFLOW_VELOCITY_INCLUDED
#define VRFLOW_VELOCITY_INCLUDED

sampler2D_float _VrflowVelocity;
float4x4 _VrflowWorldToUv;
float4x4 _VrflowVelocityToWorld;
float4 _VrflowCells; // nx, ny and nz
float4 _VrflowTiles; // a volume's slices across the texture, and up it

float4 VrflowSlice(float2 uv, float slice)
{
    float row = floor((slice + 0.5) / _VrflowTiles.x);
    return tex2Dlod(_VrflowVelocity, float4((uv + float2(slice - row * _VrflowTiles.x, row)) / _VrflowTiles.xy, 0.0, 0.0));
}

// (u, v, w) in m/s, and the share of fluid there. Outside the grid it is 0. A plane's is the same along its normal.
float4 VrflowVelocityAt(float3 world)
{
    float3 at = mul(_VrflowWorldToUv, float4(world, 1.0)).xyz;
    at.z = _VrflowCells.z > 1.0 ? at.z : 0.5;
    float3 cell = clamp(at * _VrflowCells.xyz - 0.5, 0.0, _VrflowCells.xyz - 1.0);
    float2 uv = (cell.xy + 0.5) / _VrflowCells.xy;
    float4 texel = lerp(VrflowSlice(uv, floor(cell.z)), VrflowSlice(uv, ceil(cell.z)), frac(cell.z));
    // Dividing by the share of fluid keeps a body's zeros out of its neighbours.
    return all(at == saturate(at)) ? float4(texel.xyz / max(texel.w, 0.001), texel.w) : (float4)0.0;
}

// The motion seen, in world units a second.
float3 VrflowMotionAt(float3 world)
{
    return mul(_VrflowVelocityToWorld, float4(VrflowVelocityAt(world).xyz, 0.0)).xyz;
}

#endif
