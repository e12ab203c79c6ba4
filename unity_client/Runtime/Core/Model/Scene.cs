using System;
using System.Collections.Generic;
using System.Linq;

namespace Vrflow.Core
{
    /// <summary>
    /// What the server described, kept up to date by its frames. One thread applies the frames while another
    /// calls `Advance` and reads, so the state is bounded however long the reader stays away.
    /// </summary>
    public sealed partial class Scene
    {
        const double LongestPicture = 0.25;

        readonly object gate = new object();
        Dictionary<string, FlowStream> streams;
        Dictionary<string, Layer> layers;
        Dictionary<string, Control> controls;
        SceneClock? newestClock;

        internal static Scene Read(Value message)
        {
            var scene = new Scene(message);
            scene.streams = ByName(scene.Streams, stream => stream.Name);
            scene.layers = ByName(scene.Layers, layer => layer.Id);
            scene.controls = ByName(scene.Controls, control => control.Id);
            scene.MainStream = scene.Streams.FirstOrDefault(stream => !stream.Optional);
            (scene.Sky, scene.Motion) = (scene.Only<SkyLayer>(), scene.Only<MotionLayer>());
            foreach (FlowStream stream in scene.Streams) stream.Prepare();
            foreach (Layer layer in scene.Layers) layer.Bind(scene);
            foreach (Control control in scene.Controls)
                control.Slice = scene.FindLayer(control.Layer ?? "") as SliceLayer;
            return scene;
        }

        /// <summary>The one whose status the user is told, or null.</summary>
        public FlowStream MainStream { get; private set; }

        /// <summary>Null in a scene that has none, as is `Motion`.</summary>
        public SkyLayer Sky { get; private set; }

        public MotionLayer Motion { get; private set; }

        public SceneClock Clock { get; private set; }

        internal SceneClock NewestClock => newestClock ?? default;

        /// <summary>The server's wall clock at display time.</summary>
        public double Wall { get; private set; }

        /// <summary>Wall seconds since the picture before, and no more than a quarter of one.</summary>
        public double Elapsed { get; private set; }

        /// <summary>The scene time being shown: that of the first stream with a picture, or else the clock's.</summary>
        public double Time { get; private set; }

        public FlowStream FindStream(string name) => streams.GetValueOrDefault(name);

        public Layer FindLayer(string id) => layers.GetValueOrDefault(id);

        public Control FindControl(string id) => controls.GetValueOrDefault(id);

        /// <summary>
        /// A velocity stream, where the first layer to use it puts it. "" is the first that is not optional.
        /// </summary>
        public Wind FindWind(string stream)
        {
            foreach (Layer layer in Layers)
            {
                Wind wind = layer.Wind;
                if (wind != null && (stream == "" ? !wind.Stream.Optional : wind.Stream.Name == stream)) return wind;
            }
            return null;
        }

        /// <summary>The cut that a pointer moves, or null.</summary>
        public CutPlane CutOf(Control tool)
        {
            foreach (Layer layer in Layers)
                if (layer is SliceLayer slice && slice.Tool == tool?.Id && tool.Enabled && !slice.Hidden)
                    return slice.CutPlane;
            return null;
        }

        /// <summary>
        /// Evaluates everything for a picture seen at this server wall time, which is NaN if unknown.
        /// </summary>
        public void Advance(double wall, bool linkStale, bool heldUp = false)
        {
            lock (gate)
            {
                Clock = newestClock ?? Clock;
                foreach (FlowStream stream in Streams)
                    stream.Advance(Clock, newestClock == null ? double.NaN : wall, linkStale, heldUp);
            }
            Elapsed = wall > Wall ? Math.Min(wall - Wall, LongestPicture) : 0;
            foreach (Layer layer in Layers) layer.Advance(Elapsed);
            if (double.IsNaN(wall)) return;
            (Wall, Time) = (wall, Clock.At(wall));
            for (int i = Streams.Length - 1; i >= 0; i--)
                if (Streams[i].Ready && Streams[i].InUse) Time = Streams[i].Time;
        }

        internal void Apply(Value update)
        {
            switch (Tags.OfUpdate(update))
            {
                case UpdateType.Clock:
                    ApplyClock(new SceneClock(update));
                    break;
                case UpdateType.Status:
                    var status = new StatusUpdate(update);
                    StreamNamed(status.Stream).Apply(status);
                    break;
                case UpdateType.Knots:
                    var knots = new KnotsUpdate(update);
                    StreamNamed(knots.Stream).Apply(knots);
                    break;
                case UpdateType.Texture:
                    var texture = new TextureUpdate(update);
                    StreamNamed(texture.Stream).Apply(texture);
                    break;
                case UpdateType.Arrays:
                    var arrays = new ArraysUpdate(update);
                    LayerNamed<ArraysLayer>(arrays.Layer).Apply(arrays);
                    break;
                case UpdateType.Setting:
                    var setting = new SettingUpdate(update);
                    (FindControl(setting.Control) ?? throw ProtocolException.Unknown("control", setting.Control))
                        .Apply(this, setting);
                    break;
                case UpdateType.Hidden:
                    var hidden = new HashSet<string>(new HiddenUpdate(update).Layers);
                    foreach (Layer layer in Layers) layer.Hidden = hidden.Contains(layer.Id);
                    break;
                case UpdateType.Sources: Replace(new SourcesUpdate(update), data => data.Layer); break;
                case UpdateType.Mounts: Replace(new MountsUpdate(update), data => data.Layer); break;
                case UpdateType.Outdoors: Replace(new OutdoorsUpdate(update), data => data.Layer); break;
                case UpdateType.Marks: Replace(new MarksUpdate(update), data => data.Layer); break;
                case UpdateType.Words: Replace(new WordsUpdate(update), data => data.Layer); break;
                case UpdateType.Curves: Replace(new Chart(update), data => data.Layer); break;
                case UpdateType.Rows: Replace(new RowsUpdate(update), data => data.Layer); break;
            }
        }

        /// <summary>For a scene that has come again, whose updates will all be sent afresh.</summary>
        public void Forget()
        {
            lock (gate) newestClock = null;
            foreach (FlowStream stream in Streams) stream.Forget();
            foreach (Control control in Controls) control.Forget();
            foreach (Layer layer in Layers)
            {
                layer.Hidden = false;
                layer.Forget();
            }
        }

        /// <summary>Gives a basis to every stream that names its hash.</summary>
        public void ShareBasis(string hash, Basis basis)
        {
            foreach (FlowStream stream in Streams)
                if (stream.BasisBlob?.Hash == hash) stream.Basis = basis;
        }

        internal FlowStream StreamNamed(string name) =>
            FindStream(name) ?? throw ProtocolException.Unknown("stream", name);

        T LayerNamed<T>(string id) where T : Layer =>
            FindLayer(id) as T ?? throw ProtocolException.Unknown("layer for this update", id);

        T Only<T>() where T : Layer => Layers.OfType<T>().Count() < 2
            ? Layers.OfType<T>().FirstOrDefault()
            : throw new ProtocolException("a scene has two skies, or two layers of motion");

        void Replace<T>(T data, Func<T, string> layer) where T : class =>
            LayerNamed<Layer<T>>(layer(data)).Newest = data;

        void ApplyClock(SceneClock clock)
        {
            lock (gate)
            {
                if (newestClock != null && newestClock.Value.Epoch != clock.Epoch)
                    foreach (FlowStream stream in Streams) stream.ForgetPictures();
                newestClock = clock;
            }
        }

        static Dictionary<string, T> ByName<T>(T[] items, Func<T, string> name) =>
            items.Select(name).Distinct().Count() == items.Length
                ? items.ToDictionary(name)
                : throw new ProtocolException("two streams, layers or controls of a scene have the same name");
    }
}
