using System;

namespace Vrflow.Core
{
    /// <summary>Something to draw, with the newest of its data (docs/layers.md).</summary>
    public abstract partial class Layer
    {
        public bool Hidden { get; internal set; }

        /// <summary>The velocity that it shows or follows, if any.</summary>
        public Wind Wind { get; private protected set; }

        /// <summary>Finds what its names stand for.</summary>
        internal virtual void Bind(Scene scene) { }

        internal virtual void Forget() { }

        /// <summary>Takes up the newest data for a picture, `elapsed` wall seconds after the last.</summary>
        internal virtual void Advance(double elapsed) { }
    }

    /// <summary>A layer whose every update replaces all of its data.</summary>
    public abstract class Layer<T> : Layer where T : class
    {
        // Without volatile, a headset's ARM cores may show the main thread a new object before its fields.
        internal volatile T Newest;

        private protected Layer(Value map) : base(map) { }

        internal override void Forget() => Newest = null;
    }

    public abstract class ArraysLayer : Layer
    {
        public readonly Mailbox<Columns> Data = new Mailbox<Columns>();

        readonly ArrayReader reader = new ArrayReader();

        private protected ArraysLayer(Value map) : base(map) { }

        /// <summary>Whether there is a column to go through the layer's scale, which is not shown otherwise.</summary>
        private protected bool HasValues => Data.Current?.Start("value") >= 0;

        internal void Apply(in ArraysUpdate update)
        {
            reader.Read(update, Data.Draft);
            Check(Data.Draft);
            Data.Post();
        }

        internal override void Forget()
        {
            reader.Forget();
            Data.Clear();
        }

        internal override void Advance(double elapsed) => Data.Collect();

        private protected abstract void Check(Columns columns);
    }

    public enum Quantity { Field, Speed, Vorticity }

    public sealed partial class SliceView
    {
        public Quantity Quantity { get; private set; }
        public GridBox Box { get; private set; }
        public FlowStream Stream { get; private set; }

        /// <summary>The stream whose fields are subtracted first, or null.</summary>
        public FlowStream Minus { get; private set; }

        internal void Bind(Scene scene, GridPlane plane)
        {
            (Stream, Minus) = (scene.StreamNamed(StreamName), MinusName == "" ? null : scene.StreamNamed(MinusName));
            Box = new GridBox(plane, Stream);
            Scale.Bind(scene);
            Quantity = Stream.IndexOf(FieldName) >= 0 ? Quantity.Field
                : FieldName == "speed" ? Quantity.Speed
                : FieldName == "vorticity" ? Quantity.Vorticity
                : Quantity.Field;
            if (!Offers(Stream) || Minus != null && !Offers(Minus))
                throw ProtocolException.Unknown("quantity", FieldName);
        }

        bool Offers(FlowStream stream) =>
            Quantity == Quantity.Field ? stream.IndexOf(FieldName) >= 0 : stream.HasVelocity;
    }

    public sealed partial class SliceLayer
    {
        volatile SliceView[] replacements;

        /// <summary>Which of `Views` the user has picked.</summary>
        public int Chosen { get; set; }

        /// <summary>The chosen view, or what the server has put in its place.</summary>
        public SliceView Shown => (replacements ?? Views)[Chosen];

        /// <summary>Where `Cut` has been moved to, or null in a slice of a plane.</summary>
        public CutPlane CutPlane { get; private set; }

        /// <summary>The distance along a ray of the scene to the picture, or infinity.</summary>
        public float Cast(in Beam ray) =>
            Panel != null ? float.PositiveInfinity
            : Shown.Stream.IsVolume ? CutPlane.Cast(ray)
            : ray.Cast(Shown.Box.Sheet, out _);

        internal void Replace(Scene scene, SliceView[] views)
        {
            Bind(scene, views);
            replacements = views.Length == 0 ? null : views;
        }

        internal override void Forget() => replacements = null;

        internal override void Bind(Scene scene)
        {
            Bind(scene, Views);
            if (Panel == null && Views[0].Stream.HasVelocity) Wind = new Wind(scene, Views[0].Stream, Plane);
        }

        void Bind(Scene scene, SliceView[] views)
        {
            foreach (SliceView view in views)
            {
                view.Bind(scene, Plane);
                if (view.Stream.IsVolume) CutPlane ??= new CutPlane(Cut, view.Stream, view.Box);
            }
        }
    }

    public sealed partial class TracersLayer
    {
        internal override void Bind(Scene scene)
        {
            Wind = new Wind(scene, scene.StreamNamed(Stream), Plane);
            Scale?.Bind(scene);
        }
    }

    public sealed partial class VorticesLayer
    {
        internal override void Bind(Scene scene)
        {
            Wind = new Wind(scene, scene.StreamNamed(Stream), Plane);
            Scale?.Bind(scene);
        }
    }
}
