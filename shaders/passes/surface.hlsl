// A mesh with a finish, under its coats. Its Varyings hold the position as `color`, and are all in the scene's axes.
#include "../outdoors.hlsl"

uniform float4 u_mount; // its position and stretch: (0, 0, 0, 1) with none
uniform float2 u_turn; // its yaw and pitch
uniform float4 u_finish; // metal, gloss, grain and glow
uniform float3 u_wet;
uniform float3 u_gel;

// What the light meets, once each coat has had its say.
struct Top
{
    float3 color;
    float2 slope;
    float metal;
    float gloss;
    float sparkle;
};

float3 turned(float3 v)
{
    float2 c = cos(u_turn);
    float2 s = sin(u_turn);
    float level = c.y * v.x - s.y * v.y;
    return float3(c.x * level + s.x * v.z, s.y * v.x + c.y * v.y, c.x * v.z - s.x * level);
}

// The vertex and its normal are as the scene sent them, even in an engine whose world is mirrored.
Varyings place(float3 vertex, float3 normal, float value)
{
    float3 position = u_mount.xyz + turned(vertex * float3(u_mount.w, 1.0, 1.0));
    Varyings o;
    o.position = toClip(toWorld(float4(position, 1.0)));
    o.color = float4(position, 1.0);
    o.shape = float4(turned(normal * float3(1.0, u_mount.w, u_mount.w)), value);
    o.toEye = toEyeInScene(position);
    return o;
}

// Noise of so many bumps to the metre, which fades before it would flicker. `at` is (a, b, a pixel's width) in metres.
float3 detail(float3 at, float often)
{
    return bumps(often * float2(0.8 * at.x + 0.6 * at.y, 0.8 * at.y - 0.6 * at.x)) * saturate(1.6 - 1.4 * often * at.z);
}

// How dark a joint and its two rows of rivets are. `pixel` is how much `seams` changes across one.
float jointAt(float2 seams, float2 pixel, float3 at)
{
    float2 away = abs(frac(seams + 0.5) - 0.5) / max(pixel, 1e-9) * at.z + step(pixel, 1e-9);
    float2 gap = saturate((0.003 - away) / at.z + 0.5) * saturate(0.012 / at.z);
    float nearest = min(away.x, away.y);
    float rivet = length(float2(nearest - 0.03, 0.05 * (frac(20.0 * (at.x + at.y)) - 0.5)));
    return 0.75 * max(gap.x, gap.y) + 0.4 * saturate((0.005 - rivet) / at.z + 0.5) * saturate(2.0 - 160.0 * at.z);
}

// Frost grows in patches of needles, and each patch has a direction of its own.
float needlesAt(float3 at, float2 warp)
{
    float2 patch = floor(17.0 * at.xy + warp);
    float2 way = normalize(scrambled(patch.x + float4(0.0, 57.0, 0.0, 0.0), patch.yyyy).xy - 0.499);
    float2 along = float2(dot(at.xy, way), at.x * way.y - at.y * way.x);
    return bumps(along * float2(30.0, 240.0)).x * saturate(1.7 - 220.0 * at.z);
}

// Noise that stays fixed to the surface, and fades from one size to the next as a pixel grows.
float grainAt(float3 at)
{
    float octave = log2(2.2 * max(at.z, 0.002));
    float2 fine = exp2(-floor(octave)) * float2(0.6 * at.x + 0.8 * at.y, 0.6 * at.y - 0.8 * at.x);
    return lerp(bumps(fine).x, bumps(0.5 * fine).x, frac(octave)) * saturate(250.0 * at.z - 0.5);
}

Top covered(Top under, float3 color, float2 slope, float gloss, float share)
{
    Top top;
    top.color = lerp(under.color, color, share);
    top.slope = lerp(under.slope, slope, share);
    top.metal = under.metal * (1.0 - share);
    top.gloss = lerp(under.gloss, gloss, share);
    top.sparkle = under.sparkle * (1.0 - share);
    return top;
}

// `ice` is frost, snow, rime and glaze, and `fluid` is wet and gel.
Top coated(Top bare, float3 at, float3 broad, float joint, float4 ice, float2 fluid)
{
    float3 lumps = detail(at, 8.0);
    float3 clumps = detail(at, 53.0);
    float3 grains = detail(at, 150.0);
    float needles = needlesAt(at, 0.5 * lumps.yz + 0.25 * clumps.yz);
    float4 there = saturate(12.0 * ice);
    Top top = bare;

    top = covered(top, 0.9 * top.color + 0.03, 0.035 * lumps.yz + 0.012 * clumps.yz, 1.0, 0.3 * there.w * (0.5 + ice.w));
    top.gloss = lerp(top.gloss, 1.0, there.w);
    top.slope += ice.w * (0.02 * lumps.yz + 0.008 * clumps.yz);

    float bead = there.z * smoothstep(-0.15, 0.3, 0.6 * clumps.x + 0.8 * grains.x + 0.2 * lumps.x + 0.75 * ice.z - 0.22);
    float3 milky = float3(0.62, 0.7, 0.77) * (1.0 + 0.3 * clumps.x + 0.6 * grains.x - 0.22 * clumps.y);
    top = covered(top, milky, 0.3 * clumps.yz + 0.3 * grains.yz, 0.9, bead * (0.5 + 0.35 * ice.z));

    // From afar its needles blur, and a grain about two pixels wide stands for them.
    float speckle = grainAt(at);
    float fur = 0.65 * needles + 0.5 * grains.x + 0.2 * clumps.x + 0.5 * speckle;
    float frost = there.x * saturate(0.12 + 0.68 * ice.x + 0.4 * broad.x + 0.3 * lumps.x + 0.8 * fur - 1.6 * joint);
    top = covered(top, float3(0.88, 0.92, 0.96) * (1.0 + 0.25 * fur), 0.22 * grains.yz + 0.07 * clumps.yz, 0.0, frost);
    top.gloss *= 1.0 - there.x * saturate(0.5 + ice.x);

    float heap = 1.5 * ice.y - 0.42 + 0.55 * clumps.x + 0.45 * lumps.x + 0.4 * grains.x + 0.25 * broad.x;
    float snow = there.y * smoothstep(-0.04 - 8.0 * at.z, 0.1 + 8.0 * at.z, heap);
    float2 drifts = 0.22 * broad.yz + 0.16 * lumps.yz + 0.1 * clumps.yz + 0.14 * grains.yz;
    // An overcast sky shows no relief, so hollows and slopes have a blue shade of their own.
    float shaded = saturate(0.25 + 1.5 * drifts.x - 0.35 * (lumps.x + clumps.x + grains.x) + saturate(0.4 - 2.0 * heap));
    top = covered(top, lerp(float3(1.0, 1.0, 1.0), float3(0.62, 0.7, 0.84), shaded), drifts, 0.0, snow);
    float white = max(frost, snow);
    top.sparkle = max(frost, 0.5 * snow) * smoothstep(0.3, 0.42, max(grains.x, speckle));

    // Fluid runs in streaks along x, as it does down a wing's chord.
    float3 runs = bumps(at.xy * float2(1.7, 15.0) + 0.12 * lumps.yz) * saturate(1.6 - 20.0 * at.z);
    float2 depth = saturate(fluid * (1.0 + float2(0.5, 0.3) * (runs.x + 0.6 * broad.x)));
    float soaked = smoothstep(0.02, 0.14, depth.x + depth.y) * (1.0 - 0.75 * white);
    float3 dye = lerp(u_wet * u_wet, u_gel * u_gel, depth.y / (0.4 * depth.x + depth.y + 1e-4));
    float tint = (1.0 - exp(-2.0 * depth.x - 2.8 * depth.y)) * (1.0 - 0.5 * white);
    // A dye takes light away, so that the metal and its joints still show through it.
    float3 stained = top.color * lerp((float3)0.85, 1.9 * dye + 0.04, tint) + 0.12 * tint * depth.y * dye;
    float2 ripples = 0.025 * lumps.yz + 0.01 * clumps.yz + float2(0.008, 0.06) * runs.yz;
    top.color = lerp(top.color, stained, soaked);
    top.slope = lerp(top.slope, 0.04 * broad.yz + ripples * (1.0 - 0.75 * depth.y), soaked);
    top.metal *= 1.0 - 0.75 * soaked;
    top.gloss = lerp(top.gloss, 1.0, soaked);
    top.sparkle *= 1.0 - soaked;
    return top;
}

// The highlight of a light from `towards`, and the glitter of crystals that happen to face it.
float glintOf(Top top, float3 normal, float3 view, float3 towards)
{
    float facing = max(dot(normal, normalize(towards + view)), 1e-4);
    float sharpness = exp2(2.0 + 7.0 * top.gloss);
    return pow(facing, sharpness) * top.gloss * (0.1 + 0.003 * sharpness) + 1.6 * top.sparkle * facing * facing;
}

float3 lit(Top top, float3 position, float3 smooth_normal, float3 view)
{
    float3 tilt = float3(top.slope.x, 0.0, top.slope.y);
    float3 normal = normalize(smooth_normal - tilt + smooth_normal * dot(tilt, smooth_normal));
    float3 toLamp = normalize(u_lamp.xyz - position);
    float3 sun = u_sunlight * u_sunlight * 0.75;
    float3 lamp = lamplight(position);
    float3 diffuse = skylight(normal.y) + sun * saturate(dot(normal, u_sun)) + lamp * saturate(dot(normal, toLamp));

    float3 ray = reflect(-view, normal);
    // Finer clouds than the sky's own, so that some edge of one lies in any patch of wing.
    float billow = bumps(2.6 * overhead(ray)).x;
    float3 sky = skyColor(ray, billow);
    float3 mirrored = lerp(skylight(ray.y), sky * sky * lerp(0.25, 1.15, smoothstep(-0.06, 0.04, ray.y)), top.gloss);
    float edge = 1.0 - saturate(dot(normal, view));
    float fresnel = top.gloss * top.gloss * (0.04 + 0.7 * edge * edge * edge * edge * edge);
    float3 body = top.color * lerp(diffuse, mirrored + 0.22 * (diffuse + lamp), top.metal);
    float3 glints = sun * glintOf(top, normal, view, u_sun) + lamp * glintOf(top, normal, view, toLamp);
    // The bright parts of the sky, with the hard edges by which the eye knows a wet surface.
    float bright = 0.3 * smoothstep(-0.1, 0.25, -billow) + smoothstep(0.2, 0.3, -billow);
    float sheen = smoothstep(0.85, 1.0, top.gloss) * bright * saturate(8.0 * ray.y) * saturate(1.3 - 1.8 * top.metal);
    return lerp(body, mirrored, fresnel) + glints + sheen * (0.16 + 0.7 * edge * edge) * (skylight(1.0) + 0.5 * lamp);
}

// The binding interpolates a vertex's other numbers: `ice` is frost, snow, rime and glaze, and `more` is wet, gel and
// the two of `seams`. It should compile `coats` in, as false for a mesh that has none.
float4 shade(Varyings i, float4 ice, float4 more, bool coats)
{
    float3 position = i.color.xyz;
    float2 flat_at = position.xz + position.y * float2(0.53, 0.71);
    float3 at = float3(flat_at, max(0.5 * length(fwidth(flat_at)), 1e-5));
    float joint = jointAt(more.zw, 0.7 * fwidth(more.zw), at);
    float3 view = normalize(i.toEye);
    float3 normal = normalize(i.shape.xyz);
    normal = dot(normal, view) < 0.0 ? -normal : normal;

    float3 broad = detail(at, 1.4);
    float stains = 0.08 * broad.x;
    if (u_finish.z > 0.0)
        stains += u_finish.z * (0.45 * detail(at, 0.23).x + 0.2 * broad.x + 0.3 * detail(at, 23.0).x);
    Top top;
    top.color = u_color.rgb * u_color.rgb * (1.0 + stains) * (1.0 - joint);
    top.slope = 0.006 * broad.yz;
    top.metal = u_finish.x;
    top.gloss = saturate(u_finish.y - stains);
    top.sparkle = 0.0;
    if (coats)
        top = coated(top, at, broad, joint, ice, more.xy);

    float3 light = lit(top, position, normal, view);
    // The brightest parts roll off, so that snow keeps its relief.
    float3 color = lerp(sqrt(light * rsqrt(1.0 + 0.6 * light * light * light * light)), u_color.rgb, u_finish.w);
    if (u_stops > 0.0)
    {
        float4 over = colored(i.shape.w);
        color = lerp(color, over.rgb, over.a);
    }
    float away = length(i.toEye);
    float fog = max(1.0 - exp(-3.0 * away / u_horizon.w), smoothstep(60.0, 140.0, away));
    return float4(lerp(saturate(color), u_horizon.rgb, fog), u_color.a);
}
