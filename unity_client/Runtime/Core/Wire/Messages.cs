// Generated from vrflow/protocol by `python -m generate`. Do not edit.
using System;
using System.Collections.Generic;
using System.Numerics;

namespace Vrflow.Core
{
    public enum PanelCorner { TopLeft, TopRight, BottomLeft, BottomRight }

    public enum PointerShape { Wand, Nozzle }

    public enum ConditionLevel { Good, Info, Warning, Error }

    enum LayerKind { Mesh, Particles, Emitter, Markers, Motion, Sky, Slice, Tracers, Vortices, Text, Plot, Table }

    public enum ControlKind { Slider, Number, Button, Choice, Pointer }

    enum UpdateType { Clock, Status, Knots, Texture, Arrays, Sources, Mounts, Outdoors, Marks, Words, Curves, Rows, Hidden, Setting }

    enum MessageType { Welcome, Refusal, Scene, Pong, Chunk, Event }

    static class Tags
    {
        static readonly string[] LayerTags = { "mesh", "particles", "emitter", "markers", "motion", "sky", "slice", "tracers", "vortices", "text", "plot", "table" };
        public static LayerKind OfLayer(Value map) => (LayerKind)map["kind"].IndexIn(LayerTags);
        static readonly string[] ControlTags = { "slider", "number", "button", "choice", "pointer" };
        public static ControlKind OfControl(Value map) => (ControlKind)map["kind"].IndexIn(ControlTags);
        static readonly string[] UpdateTags = { "clock", "status", "knots", "texture", "arrays", "sources", "mounts", "outdoors", "marks", "words", "curves", "rows", "hidden", "setting" };
        public static UpdateType OfUpdate(Value map) => (UpdateType)map["type"].IndexIn(UpdateTags);
        static readonly string[] MessageTags = { "welcome", "refusal", "scene", "pong", "chunk", "event" };
        public static MessageType OfMessage(Value map) => (MessageType)map["type"].IndexIn(MessageTags);
    }

    public abstract partial class Layer
    {
        public readonly string Id, Label;

        private protected Layer(Value map)
        {
            Value given;
            Id = map["id"].Text;
            Label = map.Has("label", out given) ? given.Text : "";
        }

        internal static Layer Read(Value map) => Tags.OfLayer(map) switch
        {
            LayerKind.Mesh => new MeshLayer(map),
            LayerKind.Particles => new ParticlesLayer(map),
            LayerKind.Emitter => new EmitterLayer(map),
            LayerKind.Markers => new MarkersLayer(map),
            LayerKind.Motion => new MotionLayer(map),
            LayerKind.Sky => new SkyLayer(map),
            LayerKind.Slice => new SliceLayer(map),
            LayerKind.Tracers => new TracersLayer(map),
            LayerKind.Vortices => new VorticesLayer(map),
            LayerKind.Text => new TextLayer(map),
            LayerKind.Plot => new PlotLayer(map),
            _ => new TableLayer(map),
        };
    }

    public sealed partial class Control
    {
        public readonly ControlKind Kind;
        public readonly string Id, Label, Group;

        // Of a slider or number
        public readonly double Low, High, Step;
        public readonly string Units;

        // Of a choice
        public readonly string[] Options;
        public readonly string Layer;

        // Of a pointer
        public readonly PointerShape Shape;
        public readonly Vector4 Color;
        public readonly float Length, Standoff;
        public readonly string[] Surfaces;
        public readonly Vector2? Standoffs;

        internal Control(Value map)
        {
            Kind = Tags.OfControl(map);
            Value given;
            Id = map["id"].Text;
            Label = map.Has("label", out given) ? given.Text : "";
            Group = map.Has("group", out given) ? given.Text : "";
            if (Kind == ControlKind.Slider || Kind == ControlKind.Number)
            {
                Low = map["low"].Double;
                High = map["high"].Double;
                Step = map.Has("step", out given) ? given.Double : 0.0;
                Units = map.Has("units", out given) ? given.Text : "";
            }
            if (Kind == ControlKind.Choice)
            {
                Options = map["options"].Sized(1).Select(item => item.Text);
                Layer = map.Has("layer", out given) ? given.Text : "";
            }
            if (Kind == ControlKind.Pointer)
            {
                Shape = map.Has("shape", out given) ? (PointerShape)given.IndexIn("wand", "nozzle") : PointerShape.Wand;
                Color = map.Has("color", out given) ? Colors.Read(given) : Colors.Rgba(0xffd040ff);
                Length = map.Has("length", out given) ? given.Single : 0.2f;
                Surfaces = map.Has("surfaces", out given) ? given.Select(item => item.Text) : Array.Empty<string>();
                Standoff = map.Has("standoff", out given) ? given.Single : 0.0f;
                Standoffs = map.Has("standoffs", out given) && !given.IsNil ? given.Range : default(Vector2?);
            }
        }
    }

    public sealed partial class Welcome
    {
        public readonly long Protocol;
        public readonly string Instance, Client, Resume, Role, Name, Pin;
        public readonly float Rate;
        public readonly string[] Channels;

        internal Welcome(Value map)
        {
            Value given;
            Protocol = map.Has("protocol", out given) ? given.Long : 2;
            Instance = map["instance"].Text;
            Client = map["client"].Text;
            Resume = map["resume"].Text;
            Role = map["role"].OneOf("instructor", "sensor", "trainee", "viewer");
            Name = map.Has("name", out given) ? given.Text : "";
            Rate = map["rate"].Single;
            Channels = map.Has("channels", out given) ? given.Select(item => item.Text) : Array.Empty<string>();
            Pin = map.Has("pin", out given) ? given.Text : "";
        }
    }

    public sealed partial class RefusalMessage
    {
        public readonly string Reason, Text;
        public readonly bool Retry;

        internal RefusalMessage(Value map)
        {
            Value given;
            Reason = map["reason"].OneOf("busy", "code", "protocol", "replaced", "shutdown", "size", "timeout", "version");
            Text = map["text"].Text;
            Retry = map.Has("retry", out given) ? given.Boolean : false;
        }
    }

    public sealed partial class Viewpoint
    {
        public readonly Vector3 Eye, Target, Stand;
        public readonly float Roam, Zoom;
        public readonly Vector4 Background;
        public readonly Vector3? Inside;

        internal Viewpoint(Value map)
        {
            Value given;
            Eye = map.Has("eye", out given) ? given.Vector : new Vector3(0.0f, 1.6f, 2.0f);
            Target = map.Has("target", out given) ? given.Vector : new Vector3(0.0f, 1.0f, 0.0f);
            Stand = map.Has("stand", out given) ? given.Vector : new Vector3(0.0f, 0.0f, 1.0f);
            Roam = map.Has("roam", out given) ? given.Single : 0.0f;
            Background = map.Has("background", out given) ? Colors.Read(given) : Colors.Rgba(0x0e1420ff);
            Zoom = map.Has("zoom", out given) ? given.Single : 1.0f;
            Inside = map.Has("inside", out given) && !given.IsNil ? given.Vector : default(Vector3?);
        }
    }

    public sealed partial class Field
    {
        public readonly string Name, Units;
        public readonly float Offset, Scale, Low, High;

        internal Field(Value map)
        {
            Value given;
            Name = map["name"].Text;
            Units = map.Has("units", out given) ? given.Text : "";
            Offset = map.Has("offset", out given) ? given.Single : 0.0f;
            Scale = map.Has("scale", out given) ? given.Single : 1.0f;
            Low = map.Has("low", out given) ? given.Single : -1.0f;
            High = map.Has("high", out given) ? given.Single : 1.0f;
        }
    }

    public sealed partial class Blob
    {
        public readonly string Hash;
        public readonly int Size;

        internal Blob(Value map)
        {
            Hash = map["hash"].Matching(@"^[0-9a-f]{64}\z");
            Size = map["size"].Integer(1, 268435456);
        }
    }

    public sealed partial class SensorChannel
    {
        public readonly string Name, Quantity;
        public readonly float X, Y, Gain, Offset;
        public readonly float? Z;

        internal SensorChannel(Value map)
        {
            Value given;
            Name = map["name"].Text;
            X = map["x"].Single;
            Y = map["y"].Single;
            Quantity = map["quantity"].Text;
            Gain = map.Has("gain", out given) ? given.Single : 1.0f;
            Offset = map.Has("offset", out given) ? given.Single : 0.0f;
            Z = map.Has("z", out given) && !given.IsNil ? given.Single : default(float?);
        }
    }

    public sealed partial class FlowStream
    {
        public readonly string Name;
        public readonly Field[] Fields;
        public readonly int Nx, Ny, Nz, Modes;
        public readonly double[] Extent;
        public readonly bool HasW, Optional;
        public readonly Blob BasisBlob;
        public readonly float Bound;
        public readonly SensorChannel[] Channels;
        public readonly float? Unexplained, ValidatedError;

        internal FlowStream(Value map)
        {
            Value given;
            Name = map["name"].Text;
            Fields = map["fields"].Sized(1).Select(item => new Field(item));
            Nx = map["nx"].Integer(1, 65535);
            Ny = map["ny"].Integer(1, 65535);
            Nz = map.Has("nz", out given) ? given.Integer(1, 65535) : 1;
            Extent = map["extent"].Sized(4, 6).Select(item => item.Double);
            HasW = map.Has("has_w", out given) ? given.Boolean : false;
            BasisBlob = map.Has("basis", out given) && !given.IsNil ? new Blob(given) : default(Blob);
            Modes = map.Has("modes", out given) ? given.Integer(0, 4096) : 0;
            Bound = map.Has("bound", out given) ? given.Single : 0.001f;
            Optional = map.Has("optional", out given) ? given.Boolean : false;
            Channels = map.Has("channels", out given) ? given.Select(item => new SensorChannel(item)) : Array.Empty<SensorChannel>();
            Unexplained = map.Has("unexplained", out given) && !given.IsNil ? given.Single : default(float?);
            ValidatedError = map.Has("validated_error", out given) && !given.IsNil ? given.Single : default(float?);
        }
    }

    public sealed partial class Scale
    {
        public readonly string Colormap, Label, Units;
        public readonly float Low, High;

        internal Scale(Value map)
        {
            Value given;
            Colormap = map.Has("colormap", out given) ? given.Text : "viridis";
            Low = map.Has("low", out given) ? given.Single : 0.0f;
            High = map.Has("high", out given) ? given.Single : 1.0f;
            Label = map.Has("label", out given) ? given.Text : "";
            Units = map.Has("units", out given) ? given.Text : "";
        }
    }

    public sealed partial class Finish
    {
        public readonly double Metal, Gloss, Grain, Glow;
        public readonly Vector4 Wet, Gel;

        internal Finish(Value map)
        {
            Value given;
            Metal = map.Has("metal", out given) ? given.Between(0, 1) : 0.0;
            Gloss = map.Has("gloss", out given) ? given.Between(0, 1) : 0.5;
            Grain = map.Has("grain", out given) ? given.Between(0, 1) : 0.0;
            Glow = map.Has("glow", out given) ? given.Between(0, 1) : 0.0;
            Wet = map.Has("wet", out given) ? Colors.Read(given) : Colors.Rgba(0xff7a1aff);
            Gel = map.Has("gel", out given) ? Colors.Read(given) : Colors.Rgba(0x35d04aff);
        }
    }

    public sealed partial class MeshLayer : ArraysLayer
    {
        public readonly Vector3[] Vertices;
        public readonly int[] Triangles;
        public readonly Vector4 Color;
        public readonly Scale Scale;
        public readonly Finish Finish;
        public readonly byte[] Seams;
        public readonly string Mount;

        internal MeshLayer(Value map) : base(map)
        {
            Value given;
            Vertices = map["vertices"].Unpack<Vector3>(12);
            Triangles = map["triangles"].Unpack<int>(12);
            Color = map.Has("color", out given) ? Colors.Read(given) : Colors.Rgba(0xb0b8c0ff);
            Scale = map.Has("scale", out given) && !given.IsNil ? new Scale(given) : default(Scale);
            Finish = map.Has("finish", out given) && !given.IsNil ? new Finish(given) : default(Finish);
            Seams = map.Has("seams", out given) ? given.Bytes(4).ToArray() : Array.Empty<byte>();
            Mount = map.Has("mount", out given) ? given.Text : "";
        }
    }

    public sealed partial class ParticlesLayer : ArraysLayer
    {
        public readonly float Size;
        public readonly Vector4 Color;
        public readonly Scale Scale;

        internal ParticlesLayer(Value map) : base(map)
        {
            Value given;
            Size = map.Has("size", out given) ? given.Single : 0.01f;
            Color = map.Has("color", out given) ? Colors.Read(given) : Colors.Rgba(0xffffffff);
            Scale = map.Has("scale", out given) && !given.IsNil ? new Scale(given) : default(Scale);
        }
    }

    public sealed partial class GridPlane
    {
        public readonly Vector3 Origin, X, Y, Z;

        internal GridPlane(Value map)
        {
            Value given;
            Origin = map.Has("origin", out given) ? given.Vector : new Vector3(0.0f, 0.0f, 0.0f);
            X = map.Has("x", out given) ? given.Vector : new Vector3(1.0f, 0.0f, 0.0f);
            Y = map.Has("y", out given) ? given.Vector : new Vector3(0.0f, 1.0f, 0.0f);
            Z = map.Has("z", out given) ? given.Vector : new Vector3(0.0f, 0.0f, 1.0f);
        }
    }

    public sealed partial class EmitterLayer : Layer<SourcesUpdate>
    {
        public readonly string Tool, Stream;
        public readonly int Rate;
        public readonly float Life, Size, Growth, Drag;
        public readonly Vector4 Color;
        public readonly Vector3 Gravity;
        public readonly GridPlane Plane;

        internal EmitterLayer(Value map) : base(map)
        {
            Value given;
            Tool = map.Has("tool", out given) ? given.Text : "";
            Rate = map.Has("rate", out given) ? given.Integer(0, 1048576) : 2000;
            Life = map.Has("life", out given) ? given.Single : 1.0f;
            Size = map.Has("size", out given) ? given.Single : 0.01f;
            Growth = map.Has("growth", out given) ? given.Single : 0.0f;
            Color = map.Has("color", out given) ? Colors.Read(given) : Colors.Rgba(0xffffffb0);
            Drag = map.Has("drag", out given) ? given.Single : 0.0f;
            Gravity = map.Has("gravity", out given) ? given.Vector : new Vector3(0.0f, -9.81f, 0.0f);
            Stream = map.Has("stream", out given) ? given.Text : "";
            Plane = map.Has("plane", out given) ? new GridPlane(given) : new GridPlane(Value.EmptyMap);
        }
    }

    public sealed partial class MarkersLayer : Layer<MarksUpdate>
    {
        internal MarkersLayer(Value map) : base(map) { }
    }

    public sealed partial class MotionLayer : Layer<MountsUpdate>
    {
        internal MotionLayer(Value map) : base(map) { }
    }

    public sealed partial class SkyLayer : Layer<OutdoorsUpdate>
    {
        internal SkyLayer(Value map) : base(map) { }
    }

    public sealed partial class SliceView
    {
        public readonly string Label, StreamName, FieldName, MinusName;
        public readonly Scale Scale;

        internal SliceView(Value map)
        {
            Value given;
            Label = map["label"].Text;
            StreamName = map["stream"].Text;
            FieldName = map["quantity"].Text;
            Scale = new Scale(map["scale"]);
            MinusName = map.Has("minus", out given) ? given.Text : "";
        }
    }

    public sealed partial class Panel
    {
        public readonly PanelCorner Corner;
        public readonly Vector3 Position;
        public readonly float Width;

        internal Panel(Value map)
        {
            Value given;
            Corner = map.Has("corner", out given) ? (PanelCorner)given.IndexIn("top-left", "top-right", "bottom-left", "bottom-right") : PanelCorner.TopLeft;
            Position = map.Has("position", out given) ? given.Vector : new Vector3(-0.6f, 1.5f, -1.0f);
            Width = map.Has("width", out given) ? given.Single : 0.5f;
        }

        public Panel(PanelCorner corner, Vector3 position, float width)
        {
            Corner = corner;
            Position = position;
            Width = width;
        }
    }

    public sealed partial class Cut
    {
        public readonly Vector3 Through, Normal;

        internal Cut(Value map)
        {
            Value given;
            Through = map.Has("through", out given) ? given.Vector : new Vector3(0.0f, 0.0f, 0.0f);
            Normal = map.Has("normal", out given) ? given.Vector : new Vector3(0.0f, 0.0f, 1.0f);
        }
    }

    public sealed partial class SliceLayer : Layer
    {
        public readonly SliceView[] Views;
        public readonly GridPlane Plane;
        public readonly Panel Panel;
        public readonly float Opacity;
        public readonly Cut Cut;
        public readonly string Tool;

        internal SliceLayer(Value map) : base(map)
        {
            Value given;
            Views = map["views"].Sized(1).Select(item => new SliceView(item));
            Plane = map.Has("plane", out given) ? new GridPlane(given) : new GridPlane(Value.EmptyMap);
            Panel = map.Has("panel", out given) && !given.IsNil ? new Panel(given) : default(Panel);
            Opacity = map.Has("opacity", out given) ? given.Single : 1.0f;
            Cut = map.Has("cut", out given) ? new Cut(given) : new Cut(Value.EmptyMap);
            Tool = map.Has("tool", out given) ? given.Text : "";
        }
    }

    public sealed partial class TracersLayer : Layer
    {
        public readonly string Stream, Tool;
        public readonly GridPlane Plane;
        public readonly int Count;
        public readonly float Life, Size, Gather, Level, Trail;
        public readonly Vector4 Color;
        public readonly Scale Scale;

        internal TracersLayer(Value map) : base(map)
        {
            Value given;
            Stream = map["stream"].Text;
            Plane = map.Has("plane", out given) ? new GridPlane(given) : new GridPlane(Value.EmptyMap);
            Count = map.Has("count", out given) ? given.Integer(0, 1048576) : 4000;
            Life = map.Has("life", out given) ? given.Single : 0.05f;
            Size = map.Has("size", out given) ? given.Single : 0.003f;
            Color = map.Has("color", out given) ? Colors.Read(given) : Colors.Rgba(0xffffffb0);
            Tool = map.Has("tool", out given) ? given.Text : "";
            Gather = map.Has("gather", out given) ? given.Single : 0.0f;
            Level = map.Has("level", out given) ? given.Single : 0.0f;
            Trail = map.Has("trail", out given) ? given.Single : 0.0f;
            Scale = map.Has("scale", out given) && !given.IsNil ? new Scale(given) : default(Scale);
        }
    }

    public sealed partial class VorticesLayer : Layer
    {
        public readonly string Stream;
        public readonly GridPlane Plane;
        public readonly float Level;
        public readonly int Facets;
        public readonly Vector4 Color;
        public readonly Scale Scale;
        public readonly Vector3 Axis;

        internal VorticesLayer(Value map) : base(map)
        {
            Value given;
            Stream = map["stream"].Text;
            Plane = map.Has("plane", out given) ? new GridPlane(given) : new GridPlane(Value.EmptyMap);
            Level = map.Has("level", out given) ? given.Single : 1.0f;
            Facets = map.Has("facets", out given) ? given.Integer(0, 131072) : 32768;
            Color = map.Has("color", out given) ? Colors.Read(given) : Colors.Rgba(0xc8d8ffff);
            Scale = map.Has("scale", out given) && !given.IsNil ? new Scale(given) : default(Scale);
            Axis = map.Has("axis", out given) ? given.Vector : new Vector3(1.0f, 0.0f, 0.0f);
        }
    }

    public sealed partial class TextLayer : Layer<WordsUpdate>
    {
        public readonly Panel Panel;
        public readonly bool Clock;

        internal TextLayer(Value map) : base(map)
        {
            Value given;
            Panel = map.Has("panel", out given) ? new Panel(given) : new Panel(PanelCorner.TopLeft, new Vector3(-0.6f, 1.5f, -1.0f), 0.5f);
            Clock = map.Has("clock", out given) ? given.Boolean : false;
        }
    }

    public sealed partial class PlotLayer : Layer<Chart>
    {
        public readonly Panel Panel;
        public readonly string XLabel, YLabel;

        internal PlotLayer(Value map) : base(map)
        {
            Value given;
            Panel = map.Has("panel", out given) ? new Panel(given) : new Panel(PanelCorner.TopLeft, new Vector3(-0.6f, 1.5f, -1.0f), 0.5f);
            XLabel = map.Has("x_label", out given) ? given.Text : "";
            YLabel = map.Has("y_label", out given) ? given.Text : "";
        }
    }

    public sealed partial class TableLayer : Layer<RowsUpdate>
    {
        public readonly string[] Columns;

        internal TableLayer(Value map) : base(map)
        {
            Columns = map["columns"].Select(item => item.Text);
        }
    }

    public sealed partial class Scene
    {
        public readonly string Title;
        public readonly Viewpoint Viewpoint;
        public readonly Dictionary<string, Vector4[]> Colormaps;
        public readonly FlowStream[] Streams;
        public readonly Layer[] Layers;
        public readonly Control[] Controls;

        internal Scene(Value map)
        {
            Value given;
            Title = map["title"].Text;
            Viewpoint = map.Has("viewpoint", out given) ? new Viewpoint(given) : new Viewpoint(Value.EmptyMap);
            Colormaps = map.Has("colormaps", out given) ? given.ToDictionary(item => item.Sized(2, 256).Select(each => Colors.Read(each))) : new Dictionary<string, Vector4[]>();
            Streams = map.Has("streams", out given) ? given.Select(item => new FlowStream(item)) : Array.Empty<FlowStream>();
            Layers = map.Has("layers", out given) ? given.Select(item => Layer.Read(item)) : Array.Empty<Layer>();
            Controls = map.Has("controls", out given) ? given.Select(item => new Control(item)) : Array.Empty<Control>();
        }
    }

    public readonly partial struct PongMessage
    {
        public readonly double T, Wall;

        internal PongMessage(Value map)
        {
            T = map["t"].Between(-1e+30, 1e+30);
            Wall = map["wall"].Between(-1e+30, 1e+30);
        }
    }

    public sealed partial class ChunkMessage
    {
        public readonly string Hash;
        public readonly long Offset;
        public readonly byte[] Data;

        internal ChunkMessage(Value map)
        {
            Hash = map["hash"].Matching(@"^[0-9a-f]{64}\z");
            Offset = map["offset"].Whole(0, 9007199254740991);
            Data = map["data"].Bytes(1).ToArray();
        }
    }

    public sealed partial class ServerEvent
    {
        public readonly string Kind, Text, Level;

        internal ServerEvent(Value map)
        {
            Value given;
            Kind = map["kind"].Text;
            Text = map["text"].Text;
            Level = map.Has("level", out given) ? given.OneOf("error", "info", "warning") : "info";
        }
    }

    public readonly partial struct SceneClock
    {
        public readonly double Wall, Scene, Rate;
        public readonly bool Paused;
        public readonly long Epoch;

        internal SceneClock(Value map)
        {
            Value given;
            Wall = map["wall"].Between(-1e+30, 1e+30);
            Scene = map["scene"].Between(-1e+30, 1e+30);
            Rate = map.Has("rate", out given) ? given.Positive(1e+30) : 1.0;
            Paused = map.Has("paused", out given) ? given.Boolean : false;
            Epoch = map.Has("epoch", out given) ? given.Long : 0;
        }
    }

    public sealed partial class Condition
    {
        public readonly string Word, Detail;
        public readonly ConditionLevel Level;

        internal Condition(Value map)
        {
            Value given;
            Word = map["word"].Text;
            Level = map.Has("level", out given) ? (ConditionLevel)given.IndexIn("good", "info", "warning", "error") : ConditionLevel.Info;
            Detail = map.Has("detail", out given) ? given.Text : "";
        }

        public Condition(string word, ConditionLevel level, string detail)
        {
            Word = word;
            Level = level;
            Detail = detail;
        }
    }

    public sealed partial class StatusUpdate
    {
        public readonly string Stream;
        public readonly bool Stale, Outside;
        public readonly byte[] Health;
        public readonly Condition[] Conditions;

        internal StatusUpdate(Value map)
        {
            Value given;
            Stream = map["stream"].Text;
            Stale = map.Has("stale", out given) ? given.Boolean : false;
            Outside = map.Has("outside", out given) ? given.Boolean : false;
            Health = map.Has("health", out given) ? given.Bytes(1).ToArray() : Array.Empty<byte>();
            Conditions = map.Has("conditions", out given) ? given.Select(item => new Condition(item)) : Array.Empty<Condition>();
        }
    }

    public readonly partial struct KnotsUpdate
    {
        public readonly string Stream;
        public readonly double Start, Spacing, Step;
        public readonly ArraySegment<byte> Error, Coarse, Data;
        public readonly int? Shift;
        public readonly Value Sums;

        internal KnotsUpdate(Value map)
        {
            Stream = map["stream"].Text;
            Start = map["start"].Between(-1e+30, 1e+30);
            Spacing = map["spacing"].Positive(1e+30);
            Error = map["error"].Bytes(4);
            Step = map["step"].Positive(1e+30);
            Shift = map["shift"].IsNil ? default(int?) : map["shift"].Integer(0, 2147483647);
            Coarse = map["coarse"].Bytes(1, 1, 256);
            Sums = map["sums"].Sized(0, 4).Checked(item => item.Integer(0, 2147483647));
            Data = map["data"].Bytes(1);
        }
    }

    public readonly partial struct TextureUpdate
    {
        public readonly string Stream;
        public readonly double T;
        public readonly float? Error;
        public readonly ArraySegment<byte> Data;

        internal TextureUpdate(Value map)
        {
            Value given;
            Stream = map["stream"].Text;
            T = map["t"].Between(-1e+30, 1e+30);
            Error = map.Has("error", out given) && !given.IsNil ? given.Single : default(float?);
            Data = map["data"].Bytes(1);
        }
    }

    public readonly partial struct ArraysUpdate
    {
        public readonly string Layer;
        public readonly double Wall;
        public readonly bool Delta;
        public readonly int Count;
        public readonly string[] Columns;
        public readonly Value Steps;
        public readonly ArraySegment<byte> Data;

        internal ArraysUpdate(Value map)
        {
            Layer = map["layer"].Text;
            Wall = map["wall"].Between(-1e+30, 1e+30);
            Delta = map["delta"].Boolean;
            Count = map["count"].Integer(0, 1048576);
            Columns = map["columns"].Sized(0, 8).Select(item => item.Text);
            Steps = map["steps"].Checked(item => item.Positive(1e+30));
            Data = map["data"].Bytes(1);
        }
    }

    public sealed partial class Source
    {
        public readonly string Client, Label;
        public readonly Vector3 Position, Direction, Wind;
        public readonly float Trigger, Angle, Speed, Reach;
        public readonly float? Drag;
        public readonly Vector4? Color;
        public readonly double Sound, Rumble;

        internal Source(Value map)
        {
            Value given;
            Client = map.Has("client", out given) ? given.Text : "";
            Label = map.Has("label", out given) ? given.Text : "";
            Position = map["position"].Vector;
            Direction = map["direction"].Vector;
            Trigger = map["trigger"].Single;
            Angle = map["angle"].Single;
            Speed = map["speed"].Single;
            Reach = map.Has("reach", out given) ? given.Single : 1000.0f;
            Drag = map.Has("drag", out given) && !given.IsNil ? given.Single : default(float?);
            Color = map.Has("color", out given) && !given.IsNil ? Colors.Read(given) : default(Vector4?);
            Wind = map.Has("wind", out given) ? given.Vector : new Vector3(0.0f, 0.0f, 0.0f);
            Sound = map.Has("sound", out given) ? given.Between(0, 1) : 0.0;
            Rumble = map.Has("rumble", out given) ? given.Between(0, 1) : 0.0;
        }
    }

    public sealed partial class SourcesUpdate
    {
        public readonly string Layer;
        public readonly Source[] Sources;
        public readonly Vector3 Wind;

        internal SourcesUpdate(Value map)
        {
            Value given;
            Layer = map["layer"].Text;
            Sources = map["sources"].Select(item => new Source(item));
            Wind = map.Has("wind", out given) ? given.Vector : new Vector3(0.0f, 0.0f, 0.0f);
        }
    }

    public sealed partial class Mount
    {
        public readonly string Name, Rider;
        public readonly Vector3 Position;
        public readonly double Yaw, Pitch, Stretch;

        internal Mount(Value map)
        {
            Value given;
            Name = map["name"].Text;
            Position = map["position"].Vector;
            Yaw = map.Has("yaw", out given) ? given.Between(-1e+30, 1e+30) : 0.0;
            Pitch = map.Has("pitch", out given) ? given.Between(-1e+30, 1e+30) : 0.0;
            Stretch = map.Has("stretch", out given) ? given.Positive(1e+30) : 1.0;
            Rider = map.Has("rider", out given) ? given.Text : "";
        }
    }

    public sealed partial class MountsUpdate
    {
        public readonly string Layer;
        public readonly Mount[] Mounts;

        internal MountsUpdate(Value map)
        {
            Layer = map["layer"].Text;
            Mounts = map["mounts"].Sized(0, 256).Select(item => new Mount(item));
        }
    }

    public sealed partial class Lamp
    {
        public readonly string Mount;
        public readonly Vector3 Position, Direction;
        public readonly Vector4 Color;
        public readonly double Angle, Reach;

        internal Lamp(Value map)
        {
            Value given;
            Mount = map.Has("mount", out given) ? given.Text : "";
            Position = map["position"].Vector;
            Direction = map["direction"].Vector;
            Color = map.Has("color", out given) ? Colors.Read(given) : Colors.Rgba(0xfff4e0ff);
            Angle = map.Has("angle", out given) ? given.Positive(1e+30) : 0.6;
            Reach = map.Has("reach", out given) ? given.Positive(1e+30) : 8.0;
        }
    }

    public sealed partial class OutdoorsUpdate
    {
        public readonly string Layer;
        public readonly Vector4 Zenith, Horizon, Sunlight;
        public readonly Vector3 Sun, Wind;
        public readonly double Clouds, Visibility, Snow, Rain;
        public readonly Lamp Lamp;

        internal OutdoorsUpdate(Value map)
        {
            Value given;
            Layer = map["layer"].Text;
            Zenith = map.Has("zenith", out given) ? Colors.Read(given) : Colors.Rgba(0x6f9bd1ff);
            Horizon = map.Has("horizon", out given) ? Colors.Read(given) : Colors.Rgba(0xd5dfeaff);
            Sun = map.Has("sun", out given) ? given.Vector : new Vector3(-0.36f, 0.8f, 0.48f);
            Sunlight = map.Has("sunlight", out given) ? Colors.Read(given) : Colors.Rgba(0xfff4e0ff);
            Clouds = map.Has("clouds", out given) ? given.Between(0, 1) : 0.0;
            Visibility = map.Has("visibility", out given) ? given.Positive(1e+30) : 2000.0;
            Lamp = map.Has("lamp", out given) && !given.IsNil ? new Lamp(given) : default(Lamp);
            Wind = map.Has("wind", out given) ? given.Vector : new Vector3(0.0f, 0.0f, 0.0f);
            Snow = map.Has("snow", out given) ? given.Between(0, 1) : 0.0;
            Rain = map.Has("rain", out given) ? given.Between(0, 1) : 0.0;
        }
    }

    public sealed partial class Mark
    {
        public readonly Vector3 Position;
        public readonly float Size;
        public readonly Vector4 Color;
        public readonly string Label;
        public readonly Vector3? Arrow;

        internal Mark(Value map)
        {
            Value given;
            Position = map["position"].Vector;
            Size = map.Has("size", out given) ? given.Single : 0.01f;
            Color = map.Has("color", out given) ? Colors.Read(given) : Colors.Rgba(0xffffffff);
            Label = map.Has("label", out given) ? given.Text : "";
            Arrow = map.Has("arrow", out given) && !given.IsNil ? given.Vector : default(Vector3?);
        }
    }

    public sealed partial class MarksUpdate
    {
        public readonly string Layer;
        public readonly Mark[] Marks;

        internal MarksUpdate(Value map)
        {
            Layer = map["layer"].Text;
            Marks = map["marks"].Select(item => new Mark(item));
        }
    }

    public sealed partial class WordsUpdate
    {
        public readonly string Layer, Text;

        internal WordsUpdate(Value map)
        {
            Layer = map["layer"].Text;
            Text = map["text"].Text;
        }
    }

    public sealed partial class Curve
    {
        public readonly string Label;
        public readonly Vector4 Color;
        public readonly float[] Y;

        internal Curve(Value map)
        {
            Value given;
            Label = map.Has("label", out given) ? given.Text : "";
            Color = map.Has("color", out given) ? Colors.Read(given) : Colors.Rgba(0xffffffff);
            Y = map["y"].Unpack<float>(4);
        }
    }

    public sealed partial class Chart
    {
        public readonly string Layer;
        public readonly Vector2 XRange, YRange;
        public readonly Curve[] Curves;

        internal Chart(Value map)
        {
            Layer = map["layer"].Text;
            XRange = map["x_range"].Range;
            YRange = map["y_range"].Range;
            Curves = map["curves"].Select(item => new Curve(item));
        }
    }

    public sealed partial class OfferedFile
    {
        public readonly string Name, Media;
        public readonly Blob Blob;

        internal OfferedFile(Value map)
        {
            Name = map["name"].Text;
            Media = map["media"].Text;
            Blob = new Blob(map["blob"]);
        }
    }

    public sealed partial class TableRow
    {
        public readonly string[] Cells;
        public readonly Vector4? Color;
        public readonly OfferedFile[] Documents;

        internal TableRow(Value map)
        {
            Value given;
            Cells = map["cells"].Select(item => item.Text);
            Color = map.Has("color", out given) && !given.IsNil ? Colors.Read(given) : default(Vector4?);
            Documents = map.Has("documents", out given) ? given.Select(item => new OfferedFile(item)) : Array.Empty<OfferedFile>();
        }
    }

    public sealed partial class RowsUpdate
    {
        public readonly string Layer;
        public readonly TableRow[] Rows;

        internal RowsUpdate(Value map)
        {
            Layer = map["layer"].Text;
            Rows = map["rows"].Select(item => new TableRow(item));
        }
    }

    public sealed partial class HiddenUpdate
    {
        public readonly string[] Layers;

        internal HiddenUpdate(Value map)
        {
            Layers = map["layers"].Select(item => item.Text);
        }
    }

    public readonly partial struct SettingUpdate
    {
        public readonly string Control;
        public readonly FloatOrText Value;
        public readonly bool Enabled;
        public readonly SliceView[] Views;

        internal SettingUpdate(Value map)
        {
            Value given;
            Control = map["control"].Text;
            Value = map.Has("value", out given) && !given.IsNil ? new FloatOrText(given) : default(FloatOrText);
            Enabled = map.Has("enabled", out given) ? given.Boolean : true;
            Views = map.Has("views", out given) ? given.Select(item => new SliceView(item)) : Array.Empty<SliceView>();
        }
    }

    public readonly partial struct FrameMessage
    {
        public readonly long Tick;
        public readonly double Wall;
        public readonly bool Ack;
        public readonly Value Updates;

        internal FrameMessage(Value map)
        {
            Tick = map[0].Whole(0, 9007199254740991);
            Wall = map[1].Between(-1e+30, 1e+30);
            Ack = map[2].Boolean;
            Updates = map[3];
        }
    }

    public sealed partial class Writer
    {
        internal Writer Hello(long protocol, string role, string code, string name, string resume, bool plain, double rate, string pin, bool every_knot) =>
            Map(10).Add("type").Add("hello").Add("protocol").Add(protocol).Add("role").Add(role)
            .Add("code").Add(code).Add("name").Add(name).Add("resume").Add(resume).Add("plain").Add(plain)
            .Add("rate").Add(rate).Add("pin").Add(pin).Add("every_knot").Add(every_knot);
        internal Writer Ack(long tick) =>
            Array(1).Add(tick);
        internal Writer Ping(double t) =>
            Map(2).Add("type").Add("ping").Add("t").Add(t);
        internal Writer Fetch(string hash, long offset) =>
            Map(3).Add("type").Add("fetch").Add("hash").Add(hash).Add("offset").Add(offset);
        internal Writer Subscribe(string stream, bool on) =>
            Map(3).Add("type").Add("subscribe").Add("stream").Add(stream).Add("on").Add(on);
        internal Writer Set(string control, FloatOrText value) =>
            Map(3).Add("type").Add("set").Add("control").Add(control).Add("value").Add(value);
        internal Writer Pose(string tool, double wall, Vector3 position, Vector3 direction, float trigger, Vector3 drive) =>
            Map(7).Add("type").Add("pose").Add("tool").Add(tool).Add("wall").Add(wall).Add("position").Add(position)
            .Add("direction").Add(direction).Add("trigger").Add(trigger).Add("drive").Add(drive);
    }
}
