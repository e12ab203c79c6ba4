using System;
using System.Numerics;

namespace Vrflow.Core
{
    /// <summary>Fields on a uniform grid that change in time. A field is `Offset + Scale * texture`.</summary>
    public sealed partial class FlowStream
    {
        /// <summary>The residual or, with no basis, the whole of the fields.</summary>
        public readonly Mailbox<DecodedTexture> Texture = new Mailbox<DecodedTexture>();

        readonly TextureReader textures = new TextureReader();
        KnotReader knots;
        Sampler sampler;
        volatile Basis basis;
        volatile StatusUpdate status;
        bool used;

        public Shape Cells => new Shape(Nx, Ny, Nz);

        public bool IsVolume => Nz > 1;

        /// <summary>The grid's lowest corner, in its own metres.</summary>
        public Vector3 Origin { get; private set; }

        /// <summary>In its own metres. A plane's z is 1.</summary>
        public Vector3 Size { get; private set; }

        /// <summary>Where the velocity's components are in `Fields`, or -1.</summary>
        public int U { get; private set; }

        public int V { get; private set; }
        public int W { get; private set; }

        public Timeline Timeline { get; private set; }

        /// <summary>The knots at display time, as of the last `Client.Update`.</summary>
        public Instant Now { get; private set; }

        public bool HasSensors => Channels.Length > 0;

        /// <summary>Null until it has been fetched and decoded, and in a stream that has none.</summary>
        public Basis Basis
        {
            get => basis;
            internal set
            {
                if (value.Modes != Modes || value.Fields != Fields.Length || !value.Tiling.Grid.Matches(Cells))
                    throw new ProtocolException($"the basis of the stream {Name} has another shape than the stream");
                basis = value;
            }
        }

        /// <summary>The server's readings have stopped.</summary>
        public bool Stale => status?.Stale ?? true;

        /// <summary>The readings lie outside what the scene was trained on.</summary>
        public bool Outside => status?.Outside ?? false;

        /// <summary>A byte for each channel: 0 good, 1 dead, 2 stuck, 3 spiking.</summary>
        public byte[] Health => status?.Health ?? Array.Empty<byte>();

        /// <summary>The server's words, which only the main stream has.</summary>
        internal Condition[] Conditions => status?.Conditions ?? Array.Empty<Condition>();

        /// <summary>Whether there is a picture. After a lost link or a jump in time, the last one stays.</summary>
        public bool Ready => Modes == 0 ? Texture.Current != null : Basis != null && Now.Version > 0;

        public bool HasVelocity => U >= 0 && V >= 0;

        /// <summary>The scene time of the picture.</summary>
        public double Time => Modes == 0 ? Texture.Current?.Time ?? 0 : Now.Time;

        /// <summary>The estimate's mean absolute error stays below this 9 times in 10. NaN if unknown.</summary>
        public float Error => Modes == 0 ? Texture.Current?.Error ?? float.NaN : Now.Coefficients[Modes];

        /// <summary>Whether `Use` was called between the last two updates.</summary>
        public bool InUse { get; private set; }

        /// <summary>Call it for every picture that shows the stream. An optional one is sent only meanwhile.</summary>
        public void Use() => used = true;

        public int IndexOf(string field)
        {
            for (int i = 0; i < Fields.Length; i++)
                if (Fields[i].Name == field) return i;
            return -1;
        }

        /// <summary>
        /// A field's SI value at texture coordinates, of which a plane ignores the last. False outside the fluid, or
        /// with no picture.
        /// </summary>
        public bool TrySample(int field, Vector3 uvw, out float value)
        {
            if (!IsVolume) uvw.Z = 0;
            value = 0;
            if (!Ready || !GridBox.Holds(uvw) || !sampler.TrySample(field, uvw, out float texel)) return false;
            value = Fields[field].Offset + Fields[field].Scale * texel;
            return true;
        }

        internal void Advance(in SceneClock clock, double wall, bool linkStale, bool heldUp = false)
        {
            (InUse, used) = (used, false);
            Texture.Collect();
            if (!double.IsNaN(wall)) Timeline.Play(clock, wall, Stale || linkStale, heldUp, Now);
        }

        internal void Prepare()
        {
            if (BasisBlob == null && Modes > 0)
                throw new ProtocolException($"the stream {Name} has {Modes} modes and no basis");
            if (Extent.Length != (IsVolume ? 6 : 4))
                throw new ProtocolException($"the stream {Name} needs two edges for each axis in its extent");
            (double front, double back) = IsVolume ? (Extent[4], Extent[5]) : (0, 1);
            Origin = new Vector3((float)Extent[0], (float)Extent[2], (float)front);
            Size = new Vector3((float)(Extent[1] - Extent[0]), (float)(Extent[3] - Extent[2]), (float)(back - front));
            (U, V, W) = (IndexOf("u"), IndexOf("v"), HasW ? IndexOf("w") : -1);
            if (HasW && !(HasVelocity && W >= 0))
                throw new ProtocolException($"the velocity of the stream {Name} lacks u, v or w");
            (knots, Timeline, Now) = (new KnotReader(Modes), new Timeline(Modes), new Instant(Modes));
            sampler = new Sampler(this);
        }

        internal void Apply(StatusUpdate update) => status = update;

        internal void Apply(in KnotsUpdate update)
        {
            if (Modes == 0) throw new ProtocolException($"knots came for the stream {Name}, which has no basis");
            knots.Read(update);
            Timeline.Add(update, knots);
        }

        internal void Apply(in TextureUpdate update)
        {
            textures.Open(update.Data);
            bool fits = !IsVolume || textures.Nx == Nx && textures.Ny == (long)Ny * Nz;
            if (textures.Count != 1 || textures.Fields != Fields.Length || !fits)
                throw new ProtocolException($"a texture of the stream {Name} has another shape than the stream");
            long cells = (long)textures.Nx * textures.Ny;
            long limit = (long)Protocol.MaxRefinement * Protocol.MaxRefinement * Cells.Count;
            if (cells > limit) throw new ProtocolException($"a texture has {cells} cells, past the limit of {limit}");
            Texture.Draft.Read(textures, Nz);
            (Texture.Draft.Time, Texture.Draft.Error) = (update.T, update.Error ?? float.NaN);
            Texture.Post();
        }

        internal void ForgetPictures()
        {
            Timeline.Clear();
            Texture.Clear();
        }

        internal void Forget()
        {
            ForgetPictures();
            knots.Forget();
            status = null;
        }
    }
}
