using System;
using System.Numerics;
using System.Runtime.InteropServices;

namespace Vrflow.Core
{
    public sealed partial class MeshLayer
    {
        public Surface Surface { get; private set; }

        /// <summary>`Seams` as two numbers for each vertex, or none.</summary>
        public Vector2[] SeamPlaces { get; private set; }

        public Scale ShownScale => HasValues ? Scale : null;

        internal override void Bind(Scene scene)
        {
            foreach (int vertex in Triangles)
                if ((uint)vertex >= Vertices.Length)
                    throw new ProtocolException($"a triangle names vertex {(uint)vertex} of {Vertices.Length}");
            if (Seams.Length != 0 && Seams.Length != 8 * Vertices.Length)
                throw new ProtocolException($"{Seams.Length} bytes of seams came for {Vertices.Length} vertices");
            if (Mount != "" && Finish == null) throw new ProtocolException($"the mesh {Id} has a mount but no finish");
            Surface = new Surface(Vertices, Triangles);
            SeamPlaces = MemoryMarshal.Cast<byte, Vector2>(Seams).ToArray();
            Scale?.Bind(scene);
        }

        private protected override void Check(Columns columns)
        {
            if (columns.Count != Vertices.Length)
                throw new ProtocolException($"{columns.Count} values came for {Vertices.Length} vertices");
        }
    }

    public sealed partial class ParticlesLayer
    {
        public Scale ShownScale => HasValues ? Scale : null;

        internal override void Bind(Scene scene) => Scale?.Bind(scene);

        private protected override void Check(Columns columns)
        {
            if (columns.Count > 0 && (columns.Start("x") < 0 || columns.Start("y") < 0 || columns.Start("z") < 0))
                throw new ProtocolException("particles lack one of the columns x, y and z");
        }
    }

    /// <summary>Where spray leaves a source, and how far its trigger is pulled.</summary>
    struct Outlet
    {
        public Vector3 Position, Direction;
        public float Trigger;
    }

    public sealed partial class EmitterLayer
    {
        public Source[] Sources => Newest?.Sources ?? Array.Empty<Source>();

        /// <summary>Added to the stream's velocity.</summary>
        public Vector3 UniformWind => Newest?.Wind ?? Vector3.Zero;

        /// <summary>The client's own source is wherever its tool is now, so that it never lags the hand.</summary>
        internal Outlet OutletOf(Source source, string client, Grip grip)
        {
            var outlet = new Outlet { Position = source.Position, Direction = source.Direction };
            if (Tool == "" || source.Client != client) outlet.Trigger = source.Trigger;
            else if (grip.Tool?.Id == Tool)
                outlet = new Outlet { Position = grip.Tip, Direction = grip.Direction, Trigger = grip.Trigger };
            return outlet;
        }

        internal override void Bind(Scene scene)
        {
            if (Stream != "") Wind = new Wind(scene, scene.StreamNamed(Stream), Plane);
        }
    }

    public sealed partial class SkyLayer
    {
        /// <summary>Null until the first update. It stays while the link is down.</summary>
        public OutdoorsUpdate Outdoors { get; private set; }

        internal override void Advance(double elapsed) => Outdoors = Newest ?? Outdoors;
    }

    public sealed partial class OutdoorsUpdate
    {
        /// <summary>What lights a scene with no sky.</summary>
        internal static readonly OutdoorsUpdate Default = ReadDefault();

        static OutdoorsUpdate ReadDefault()
        {
            byte[] map = new Writer().Map(1).Add("layer").Add("").Written.ToArray();
            return new OutdoorsUpdate(Value.Parse(map, map.Length));
        }
    }
}
