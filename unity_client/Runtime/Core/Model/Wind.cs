using System.Numerics;

namespace Vrflow.Core
{
    /// <summary>A stream's velocity, placed in the scene. A plane's is the same all along its normal.</summary>
    public sealed class Wind
    {
        public readonly FlowStream Stream;
        public readonly GridBox Box;

        readonly Scene scene;

        internal Wind(Scene scene, FlowStream stream, GridPlane plane)
        {
            if (!stream.HasVelocity) throw new ProtocolException($"the stream {stream.Name} has no u and v to follow");
            (this.scene, Stream, Box) = (scene, stream, new GridBox(plane, stream));
        }

        /// <summary>From (u, v, w) in m/s to the motion that is seen: metres of the scene in a wall second.</summary>
        public Matrix4x4 ToMotion
        {
            get
            {
                Vector3 pace = new Vector3((float)scene.Clock.Pace) / Stream.Size;
                Matrix4x4 matrix = Matrix4x4.CreateScale(pace.X, pace.Y, Stream.IsVolume ? pace.Z : 0) * Box.Matrix;
                matrix.Translation = Vector3.Zero;
                return matrix;
            }
        }

        /// <summary>(u, v, w) in m/s. False outside the fluid, or with no picture.</summary>
        public bool TrySample(Vector3 point, out Vector3 velocity)
        {
            Stream.Use();
            Vector3 uvw = Box.Project(point);
            velocity = default;
            return Stream.TrySample(Stream.U, uvw, out velocity.X) && Stream.TrySample(Stream.V, uvw, out velocity.Y)
                && (Stream.W < 0 || Stream.TrySample(Stream.W, uvw, out velocity.Z));
        }
    }
}
