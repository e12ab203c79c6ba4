// Generated from shaders/ by `python -m generate`. Do not edit.
uniform vec4 u_zenith;
uniform vec4 u_horizon;
uniform vec3 u_sun;
uniform vec3 u_sunlight;
uniform vec4 u_lamp;
uniform vec4 u_lamp_axis;
uniform vec3 u_lamp_color;
uniform float u_seconds;
uniform vec4 u_mount;
uniform vec2 u_turn;
uniform vec4 u_finish;
uniform vec3 u_wet;
uniform vec3 u_gel;

struct Top
{
    vec3 color;
    vec2 slope;
    float metal;
    float gloss;
    float sparkle;
};

vec3 turned(vec3 v)
{
    vec2 c = cos(u_turn);
    vec2 s = sin(u_turn);
    float level = (c.y * v.x) - (s.y * v.y);
    return vec3((c.x * level) + (s.x * v.z), (s.y * v.x) + (c.y * v.y), (c.x * v.z) - (s.x * level));
}

vec3 toEyeInScene(vec3 position)
{
    vec3 span = toEye(toWorld(vec4(position, 1.0)));
    vec3 x = toWorld(vec4(1.0, 0.0, 0.0, 0.0));
    vec3 y = toWorld(vec4(0.0, 1.0, 0.0, 0.0));
    vec3 z = toWorld(vec4(0.0, 0.0, 1.0, 0.0));
    return vec3(dot(span, x), dot(span, y), dot(span, z)) / vec3(dot(x, x));
}

Varyings place(vec3 vertex, vec3 normal, float value)
{
    vec3 position = u_mount.xyz + turned(vertex * vec3(u_mount.w, 1.0, 1.0));
    Varyings o;
    o.position = toClip(toWorld(vec4(position, 1.0)));
    o.color = vec4(position, 1.0);
    o.shape = vec4(turned(normal * vec3(1.0, u_mount.w, u_mount.w)), value);
    o.toEye = toEyeInScene(position);
    return o;
}

vec4 scrambled(vec4 x, vec4 y)
{
    vec4 a = vec4(7.0) + (fract(x * 0.1307) * 41.0);
    vec4 b = vec4(11.0) + (fract(y * 0.1709) * 37.0);
    return fract(((a * 0.173) * b) * (a + b));
}

vec3 bumps(vec2 at)
{
    vec2 cell = floor(at);
    vec2 f = at - cell;
    vec4 h = scrambled(vec4(cell.x) + vec4(0.0, 1.0, 0.0, 1.0), vec4(cell.y) + vec4(0.0, 0.0, 1.0, 1.0));
    vec2 s = (f * f) * (vec2(3.0) - (f * 2.0));
    vec2 rise = (h.yz - vec2(h.x)) + (s.yx * (((h.x - h.y) - h.z) + h.w));
    return vec3(((h.x + (rise.x * s.x)) + ((h.z - h.x) * s.y)) - 0.5, ((f * 6.0) * (vec2(1.0) - f)) * rise);
}

vec3 detail(vec3 at, float often)
{
    return bumps(vec2((0.8 * at.x) + (0.6 * at.y), (0.8 * at.y) - (0.6 * at.x)) * often) * clamp(1.6 - ((1.4 * often) * at.z), 0.0, 1.0);
}

float jointAt(vec2 seams, vec2 pixel, vec3 at)
{
    vec2 away = ((abs(fract(seams + vec2(0.5)) - vec2(0.5)) / max(pixel, vec2(1e-09))) * at.z) + step(pixel, vec2(1e-09));
    vec2 gap = clamp(((vec2(0.003) - away) / vec2(at.z)) + vec2(0.5), vec2(0.0), vec2(1.0)) * clamp(0.012 / at.z, 0.0, 1.0);
    float nearest = min(away.x, away.y);
    float rivet = length(vec2(nearest - 0.03, 0.05 * (fract(20.0 * (at.x + at.y)) - 0.5)));
    return (0.75 * max(gap.x, gap.y)) + ((0.4 * clamp(((0.005 - rivet) / at.z) + 0.5, 0.0, 1.0)) * clamp(2.0 - (160.0 * at.z), 0.0, 1.0));
}

float needlesAt(vec3 at, vec2 warp)
{
    vec2 _patch = floor((at.xy * 17.0) + warp);
    vec2 way = normalize(scrambled(vec4(_patch.x) + vec4(0.0, 57.0, 0.0, 0.0), _patch.yyyy).xy - vec2(0.499));
    vec2 along = vec2(dot(at.xy, way), (at.x * way.y) - (at.y * way.x));
    return bumps(along * vec2(30.0, 240.0)).x * clamp(1.7 - (220.0 * at.z), 0.0, 1.0);
}

float grainAt(vec3 at)
{
    float octave = log2(2.2 * max(at.z, 0.002));
    vec2 fine = vec2((0.6 * at.x) + (0.8 * at.y), (0.6 * at.y) - (0.8 * at.x)) * exp2(-floor(octave));
    return mix(bumps(fine).x, bumps(fine * 0.5).x, fract(octave)) * clamp((250.0 * at.z) - 0.5, 0.0, 1.0);
}

Top covered(Top under, vec3 color, vec2 slope, float gloss, float share)
{
    Top top;
    top.color = mix(under.color, color, vec3(share));
    top.slope = mix(under.slope, slope, vec2(share));
    top.metal = under.metal * (1.0 - share);
    top.gloss = mix(under.gloss, gloss, share);
    top.sparkle = under.sparkle * (1.0 - share);
    return top;
}

Top coated(Top bare, vec3 at, vec3 broad, float joint, vec4 ice, vec2 fluid)
{
    vec3 lumps = detail(at, 8.0);
    vec3 clumps = detail(at, 53.0);
    vec3 grains = detail(at, 150.0);
    float needles = needlesAt(at, (lumps.yz * 0.5) + (clumps.yz * 0.25));
    vec4 there = clamp(ice * 12.0, vec4(0.0), vec4(1.0));
    Top top = bare;
    top = covered(top, (top.color * 0.9) + vec3(0.03), (lumps.yz * 0.035) + (clumps.yz * 0.012), 1.0, (0.3 * there.w) * (0.5 + ice.w));
    top.gloss = mix(top.gloss, 1.0, there.w);
    top.slope += (((lumps.yz * 0.02) + (clumps.yz * 0.008)) * ice.w);
    float bead = there.z * smoothstep(-0.15, 0.3, ((((0.6 * clumps.x) + (0.8 * grains.x)) + (0.2 * lumps.x)) + (0.75 * ice.z)) - 0.22);
    vec3 milky = vec3(0.62, 0.7, 0.77) * (((1.0 + (0.3 * clumps.x)) + (0.6 * grains.x)) - (0.22 * clumps.y));
    top = covered(top, milky, (clumps.yz * 0.3) + (grains.yz * 0.3), 0.9, bead * (0.5 + (0.35 * ice.z)));
    float speckle = grainAt(at);
    float fur = (((0.65 * needles) + (0.5 * grains.x)) + (0.2 * clumps.x)) + (0.5 * speckle);
    float frost = there.x * clamp(((((0.12 + (0.68 * ice.x)) + (0.4 * broad.x)) + (0.3 * lumps.x)) + (0.8 * fur)) - (1.6 * joint), 0.0, 1.0);
    top = covered(top, vec3(0.88, 0.92, 0.96) * (1.0 + (0.25 * fur)), (grains.yz * 0.22) + (clumps.yz * 0.07), 0.0, frost);
    top.gloss *= (1.0 - (there.x * clamp(0.5 + ice.x, 0.0, 1.0)));
    float heap = (((((1.5 * ice.y) - 0.42) + (0.55 * clumps.x)) + (0.45 * lumps.x)) + (0.4 * grains.x)) + (0.25 * broad.x);
    float snow = there.y * smoothstep((-0.04) - (8.0 * at.z), 0.1 + (8.0 * at.z), heap);
    vec2 drifts = (((broad.yz * 0.22) + (lumps.yz * 0.16)) + (clumps.yz * 0.1)) + (grains.yz * 0.14);
    float shaded = clamp(((0.25 + (1.5 * drifts.x)) - (0.35 * ((lumps.x + clumps.x) + grains.x))) + clamp(0.4 - (2.0 * heap), 0.0, 1.0), 0.0, 1.0);
    top = covered(top, mix(vec3(1.0), vec3(0.62, 0.7, 0.84), vec3(shaded)), drifts, 0.0, snow);
    float white = max(frost, snow);
    top.sparkle = max(frost, 0.5 * snow) * smoothstep(0.3, 0.42, max(grains.x, speckle));
    vec3 runs = bumps((at.xy * vec2(1.7, 15.0)) + (lumps.yz * 0.12)) * clamp(1.6 - (20.0 * at.z), 0.0, 1.0);
    vec2 depth = clamp(fluid * (vec2(1.0) + (vec2(0.5, 0.3) * (runs.x + (0.6 * broad.x)))), vec2(0.0), vec2(1.0));
    float soaked = smoothstep(0.02, 0.14, depth.x + depth.y) * (1.0 - (0.75 * white));
    vec3 dye = mix(u_wet * u_wet, u_gel * u_gel, vec3(depth.y / (((0.4 * depth.x) + depth.y) + 1e-04)));
    float tint = (1.0 - exp(((-2.0) * depth.x) - (2.8 * depth.y))) * (1.0 - (0.5 * white));
    vec3 stained = (top.color * mix(vec3(0.85), (dye * 1.9) + vec3(0.04), vec3(tint))) + (dye * ((0.12 * tint) * depth.y));
    vec2 ripples = ((lumps.yz * 0.025) + (clumps.yz * 0.01)) + (vec2(0.008, 0.06) * runs.yz);
    top.color = mix(top.color, stained, vec3(soaked));
    top.slope = mix(top.slope, (broad.yz * 0.04) + (ripples * (1.0 - (0.75 * depth.y))), vec2(soaked));
    top.metal *= (1.0 - (0.75 * soaked));
    top.gloss = mix(top.gloss, 1.0, soaked);
    top.sparkle *= (1.0 - soaked);
    return top;
}

float glintOf(Top top, vec3 normal, vec3 view, vec3 towards)
{
    float facing = max(dot(normal, normalize(towards + view)), 1e-04);
    float sharpness = exp2(2.0 + (7.0 * top.gloss));
    return ((pow(facing, sharpness) * top.gloss) * (0.1 + (0.003 * sharpness))) + (((1.6 * top.sparkle) * facing) * facing);
}

vec3 lamplight(vec3 position)
{
    vec3 away = position - u_lamp.xyz;
    float squared = dot(away, away) + 1e-04;
    float beam = smoothstep(u_lamp_axis.w, (0.3 * u_lamp_axis.w) + 0.7, dot(away, u_lamp_axis.xyz) * inversesqrt(squared));
    return (u_lamp_color * u_lamp_color) * ((1.3 * beam) / (1.0 + (squared / (u_lamp.w * u_lamp.w))));
}

vec3 skylight(float up)
{
    vec3 horizon = u_horizon.xyz * u_horizon.xyz;
    return mix(horizon * 0.45, (horizon * 0.8) + ((u_zenith.xyz * 0.4) * u_zenith.xyz), vec3(0.5 + (0.5 * up)));
}

vec2 overhead(vec3 direction)
{
    return (direction.xz * 2.2) / vec2(abs(direction.y) + 0.25);
}

vec3 skyColor(vec3 direction, float billow)
{
    float height = clamp(direction.y, 0.0, 1.0);
    vec3 clear = mix(u_zenith.xyz, u_horizon.xyz, vec3(((1.0 - height) * (1.0 - height)) * (1.0 - height)));
    float cloud = smoothstep(0.0, 0.45, (billow + (1.3 * u_zenith.w)) - 0.55) * clamp(7.0 * height, 0.0, 1.0);
    return mix(clear, u_horizon.xyz * ((0.98 - (0.2 * u_zenith.w)) - (0.3 * billow)), vec3(0.85 * cloud));
}

vec3 lit(Top top, vec3 position, vec3 smooth_normal, vec3 view)
{
    vec3 tilt = vec3(top.slope.x, 0.0, top.slope.y);
    vec3 normal = normalize((smooth_normal - tilt) + (smooth_normal * dot(tilt, smooth_normal)));
    vec3 toLamp = normalize(u_lamp.xyz - position);
    vec3 sun = (u_sunlight * u_sunlight) * 0.75;
    vec3 lamp = lamplight(position);
    vec3 diffuse = (skylight(normal.y) + (sun * clamp(dot(normal, u_sun), 0.0, 1.0))) + (lamp * clamp(dot(normal, toLamp), 0.0, 1.0));
    vec3 ray = reflect(-view, normal);
    float billow = bumps(overhead(ray) * 2.6).x;
    vec3 sky = skyColor(ray, billow);
    vec3 mirrored = mix(skylight(ray.y), (sky * sky) * mix(0.25, 1.15, smoothstep(-0.06, 0.04, ray.y)), vec3(top.gloss));
    float edge = 1.0 - clamp(dot(normal, view), 0.0, 1.0);
    float fresnel = (top.gloss * top.gloss) * (0.04 + (((((0.7 * edge) * edge) * edge) * edge) * edge));
    vec3 body = top.color * mix(diffuse, mirrored + ((diffuse + lamp) * 0.22), vec3(top.metal));
    vec3 glints = (sun * glintOf(top, normal, view, u_sun)) + (lamp * glintOf(top, normal, view, toLamp));
    float bright = (0.3 * smoothstep(-0.1, 0.25, -billow)) + smoothstep(0.2, 0.3, -billow);
    float sheen = ((smoothstep(0.85, 1.0, top.gloss) * bright) * clamp(8.0 * ray.y, 0.0, 1.0)) * clamp(1.3 - (1.8 * top.metal), 0.0, 1.0);
    return (mix(body, mirrored, vec3(fresnel)) + glints) + ((skylight(1.0) + (lamp * 0.5)) * (sheen * (0.16 + ((0.7 * edge) * edge))));
}

#ifdef FRAGMENT
vec4 shade(Varyings i, vec4 ice, vec4 more, bool coats)
{
    vec3 position = i.color.xyz;
    vec2 flat_at = position.xz + (vec2(0.53, 0.71) * position.y);
    vec3 at = vec3(flat_at, max(0.5 * length(fwidth(flat_at)), 1e-05));
    float joint = jointAt(more.zw, fwidth(more.zw) * 0.7, at);
    vec3 view = normalize(i.toEye);
    vec3 normal = normalize(i.shape.xyz);
    vec3 _2359 = -normal;
    bvec3 _2361 = bvec3(dot(normal, view) < 0.0);
    normal = vec3(_2361.x ? _2359.x : normal.x, _2361.y ? _2359.y : normal.y, _2361.z ? _2359.z : normal.z);
    vec3 broad = detail(at, 1.4);
    float stains = 0.08 * broad.x;
    if (u_finish.z > 0.0)
    {
        stains += (u_finish.z * (((0.45 * detail(at, 0.23).x) + (0.2 * broad.x)) + (0.3 * detail(at, 23.0).x)));
    }
    Top top;
    top.color = ((u_color.xyz * u_color.xyz) * (1.0 + stains)) * (1.0 - joint);
    top.slope = broad.yz * 0.006;
    top.metal = u_finish.x;
    top.gloss = clamp(u_finish.y - stains, 0.0, 1.0);
    top.sparkle = 0.0;
    if (coats)
    {
        top = coated(top, at, broad, joint, ice, more.xy);
    }
    vec3 light = lit(top, position, normal, view);
    vec3 color = mix(sqrt(light * inversesqrt(vec3(1.0) + ((((light * 0.6) * light) * light) * light))), u_color.xyz, vec3(u_finish.w));
    if (u_stops > 0.0)
    {
        vec4 over = colored(i.shape.w);
        color = mix(color, over.xyz, vec3(over.w));
    }
    float away = length(i.toEye);
    float fog = max(1.0 - exp(((-3.0) * away) / u_horizon.w), smoothstep(60.0, 140.0, away));
    return vec4(mix(clamp(color, vec3(0.0), vec3(1.0)), u_horizon.xyz, vec3(fog)), u_color.w);
}
#endif
