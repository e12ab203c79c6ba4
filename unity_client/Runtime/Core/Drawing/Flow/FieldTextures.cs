using System;
using System.Collections.Generic;
using System.Numerics;

namespace Vrflow.Core
{
    /// <summary>
    /// Every stream's fields on the GPU. A pass runs only when its result is asked for and is out of date.
    /// </summary>
    sealed class FieldTextures
    {
        const double HeadsetBytesPerSecond = 1.2e9;

        /// <summary>What the fields of one instant share.</summary>
        sealed class Expansion
        {
            public readonly BasisTables.Weights Weights = new BasisTables.Weights();
            public readonly Dictionary<long, FieldTexture> Fields = new Dictionary<long, FieldTexture>();
            public ITexture Sums;
            public TexelTable Planes, Mask;
            public int UpdateVersion, UpdateCells;
        }

        readonly Kit kit;
        readonly IMaterial residual;
        readonly Dictionary<Basis, BasisTables> bases = new Dictionary<Basis, BasisTables>();
        readonly Dictionary<Instant, Expansion> expansions = new Dictionary<Instant, Expansion>();
        bool paced;
        double now;

        public FieldTextures(Kit kit) => (this.kit, residual) = (kit, kit.Material("Residual"));

        /// <summary>If `paced`, as for a headset, a large basis is not expanded for every picture.</summary>
        public void BeginPicture(Scene scene, bool paced)
        {
            (this.paced, now) = (paced, ServerClock.Local);
            foreach (FlowStream stream in scene.Streams)
                if (stream.Basis is Basis basis && !bases.ContainsKey(basis)) bases[basis] = Hold(stream, basis);
            foreach (BasisTables tables in bases.Values) tables.UploadMore();
        }

        public FieldTexture Velocity(FlowStream stream) => Velocity(stream, stream.Now);

        public FieldTexture Velocity(FlowStream stream, Instant instant) =>
            Get(stream, instant, stream.U, stream.V, stream.W);

        /// <summary>Some fields at an instant of the stream, or null while there is no picture.</summary>
        public FieldTexture Get(FlowStream stream, Instant instant, int a, int b = -1, int c = -1)
        {
            stream.Use();
            BasisTables tables = null;
            if (!stream.Ready || stream.Modes > 0 && instant.Version == 0) return null;
            if (stream.Modes > 0 && !(bases.TryGetValue(stream.Basis, out tables) && tables.Ready)) return null;
            if (!expansions.TryGetValue(instant, out Expansion expansion))
                expansions[instant] = expansion = new Expansion();
            long key = (a + 1L) << 40 | (b + 1L) << 20 | c + 1L;
            if (!expansion.Fields.TryGetValue(key, out FieldTexture field))
                expansion.Fields[key] = field = new FieldTexture(stream, a, b, c);
            (int, int) sources = (instant.Version, stream.Texture.Version);
            bool resting = paced && tables != null && now - field.FilledAt < tables.Bytes / HeadsetBytesPerSecond;
            if (field.Sources == sources || resting) return field;

            (field.Sources, field.FilledAt, field.Version) = (sources, now, field.Version + 1);
            Fill(field, new Vector3(a, b, c), stream, instant, expansion, tables);
            return field;
        }

        BasisTables Hold(FlowStream stream, Basis basis)
        {
            try { return new BasisTables(kit, basis); }
            catch (NotSupportedException error)
            {
                throw new NotSupportedException($"The grid of {stream.Cells} cells is too large. {error.Message}");
            }
        }

        void Fill(
            FieldTexture field, Vector3 fields, FlowStream stream, Instant instant, Expansion expansion,
            BasisTables tables)
        {
            DecodedTexture update = stream.Texture.Current;
            var modal = new Mosaic(stream.Cells);
            Mosaic mosaic = field.Mosaic = update == null ? modal : new Mosaic(update.Cells);
            kit.Fit(ref field.Texture, mosaic.Width, mosaic.Height, Texels.Half4, smooth: true, target: true);
            if (update == null)
            {
                tables.Expand(instant, expansion.Weights, fields, modal, field.Texture, last: true);
                return;
            }
            tables?.Expand(
                instant, expansion.Weights, fields, modal,
                kit.Fit(ref expansion.Sums, modal.Width, modal.Height, Texels.Float4, target: true), last: false);
            if (expansion.UpdateVersion != stream.Texture.Version) Upload(update, expansion);
            expansion.UpdateVersion = stream.Texture.Version;
            mosaic.Bind(residual);
            residual.Set("u_sums", expansion.Sums ?? kit.Blank);
            residual.Set("u_sums_shape", new Vector4(modal.Cells.Vector, 0));
            expansion.Planes.Bind(residual, "u_planes", "u_planes_rows");
            expansion.Mask.Bind(residual, "u_mask", "u_mask_rows");
            residual.Set("u_fields", new Vector4(fields, 0));
            kit.Graphics.Fill(field.Texture, residual);
        }

        void Upload(DecodedTexture update, Expansion expansion)
        {
            if (expansion.UpdateCells != update.Mask.Length)
            {
                expansion.Planes?.Dispose();
                expansion.Mask?.Dispose();
                expansion.Planes = new TexelTable(kit, update.Values.Length, Texels.Half);
                expansion.Mask = new TexelTable(kit, expansion.UpdateCells = update.Mask.Length, Texels.Byte);
            }
            expansion.Planes.Write(update.Values, 1);
            expansion.Mask.Write(update.Mask, 1);
        }
    }
}
