using System.Collections.Generic;
using System.Numerics;

namespace Vrflow.Core
{
    /// <summary>
    /// Two of a stream's fields at one time, in half floats: (a, b, 0, 1) in the fluid and 0 elsewhere.
    /// </summary>
    sealed class Pair
    {
        public ITexture Texture;
        public int Picture;

        /// <summary>(offset a, offset b, scale a, scale b), which lead to SI values.</summary>
        public Vector4 Units;

        /// <summary>The grid's width and height.</summary>
        public Vector3 Metres;

        public Vector4 Cells => new Vector4(Texture.Width, Texture.Height, 0, 0);

        public void Bind(IMaterial material)
        {
            material.Set("u_pair", Texture);
            material.Set("u_units", Units);
            material.Set("u_metres", new Vector4(Metres, 0));
        }
    }

    /// <summary>Every stream's fields on the GPU. A pass runs only once something asks for its result.</summary>
    sealed class FieldTextures
    {
        sealed class Expansion
        {
            public ITexture Sums, Spare, Planes, PlanesMask, BasisMask;
            public int KnotsVersion, PlanesVersion;
            public readonly Dictionary<long, Pair> Pairs = new Dictionary<long, Pair>();
        }

        readonly Kit kit;
        readonly IMaterial compose;
        readonly Dictionary<Basis, Atlases> bases = new Dictionary<Basis, Atlases>();
        readonly Dictionary<Instant, Expansion> expansions = new Dictionary<Instant, Expansion>();
        int picture;

        public FieldTextures(Kit kit) => (this.kit, compose) = (kit, kit.Material("Compose"));

        public void BeginPicture(Scene scene)
        {
            picture++;
            foreach (FlowStream stream in scene.Streams)
                if (!stream.IsVolume && stream.Basis != null && !bases.ContainsKey(stream.Basis))
                    bases[stream.Basis] = new Atlases(kit, stream.Basis);
            foreach (Atlases atlases in bases.Values) atlases.Upload();
        }

        public Pair Velocity(FlowStream stream, bool inSi = false) => Get(stream, stream.Now, stream.U, stream.V, inSi);

        /// <summary>The fields `a` and `b` at an instant of the stream, or null while there is no picture.</summary>
        public Pair Get(FlowStream stream, Instant instant, int a, int b, bool inSi = false)
        {
            stream.Use();
            Atlases atlases = null;
            if (!stream.Ready || stream.IsVolume) return null;
            if (stream.Modes > 0
                && !(instant.Version > 0 && bases.TryGetValue(stream.Basis, out atlases) && atlases.Ready))
                return null;
            if (!expansions.TryGetValue(instant, out Expansion expansion))
                expansions[instant] = expansion = new Expansion();
            long key = (long)a << 32 | (long)b << 1 | (inSi ? 1L : 0);
            if (!expansion.Pairs.TryGetValue(key, out Pair pair)) expansion.Pairs[key] = pair = new Pair();
            if (pair.Picture == picture) return pair;

            Refresh(expansion, stream, instant, atlases);
            DecodedTexture planes = stream.Texture.Current;
            int nx = planes?.Cells.X ?? stream.Nx, ny = planes?.Cells.Y ?? stream.Ny, fields = stream.Fields.Length;
            Field first = stream.Fields[a], second = stream.Fields[b];
            Vector4 units = new Vector4(first.Offset, second.Offset, first.Scale, second.Scale),
                none = new Vector4(0, 0, 1, 1);
            (pair.Picture, pair.Units, pair.Metres) = (picture, inSi ? none : units, stream.Size);
            float[] times = instant.Times;
            compose.Set("u_knots", expansion.Sums ?? kit.Blank);
            compose.Set("u_knots_shape", new Vector4(stream.Nx, stream.Ny, fields, 0));
            compose.Set("u_times", new Vector4(times[0], times[1], times[2], times[3]));
            compose.Set("u_count", instant.Count);
            compose.Set("u_planes", planes == null ? kit.Blank : expansion.Planes);
            compose.Set("u_planes_shape", new Vector4(nx, ny, fields, 0));
            compose.Set("u_mask", planes == null ? expansion.BasisMask : expansion.PlanesMask);
            compose.Set("u_fields", new Vector4(a, b, 0, 0));
            compose.Set("u_units", inSi ? units : none);
            kit.Graphics.Fill(kit.Fit(ref pair.Texture, nx, ny, Texels.Half4, smooth: true, target: true), compose);
            return pair;
        }

        void Refresh(Expansion expansion, FlowStream stream, Instant instant, Atlases atlases)
        {
            if (atlases != null && expansion.KnotsVersion != instant.Version)
            {
                if (expansion.BasisMask == null)
                    kit.Fit(ref expansion.BasisMask, stream.Nx, stream.Ny, Texels.Byte).Write(stream.Basis.Mask);
                atlases.Expand(instant.Knots, ref expansion.Sums, ref expansion.Spare);
                expansion.KnotsVersion = instant.Version;
            }
            DecodedTexture planes = stream.Texture.Current;
            if (planes == null || expansion.PlanesVersion == stream.Texture.Version) return;
            int stacked = planes.Cells.Y * stream.Fields.Length;
            kit.Fit(ref expansion.Planes, planes.Cells.X, stacked, Texels.Half).Write(planes.Values);
            kit.Fit(ref expansion.PlanesMask, planes.Cells.X, planes.Cells.Y, Texels.Byte).Write(planes.Mask);
            expansion.PlanesVersion = stream.Texture.Version;
        }
    }
}
