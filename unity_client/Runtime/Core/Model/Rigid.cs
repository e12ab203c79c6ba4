using System;
using System.Numerics;

namespace Vrflow.Core
{
    static class Vectors
    {
        /// <summary>Of unit length. A direction of 0, which a scene may send, becomes up.</summary>
        public static Vector3 Unit(Vector3 direction) =>
            direction.LengthSquared() > 0 ? Vector3.Normalize(direction) : Vector3.UnitY;
    }

    /// <summary>A position and a rotation. In the scene's axes, forward is -z.</summary>
    public readonly struct Rigid
    {
        public static readonly Rigid Identity = new Rigid(Vector3.Zero, Quaternion.Identity);

        public readonly Vector3 Position;
        public readonly Quaternion Rotation;

        public Rigid(Vector3 position, Quaternion rotation) => (Position, Rotation) = (position, rotation);

        /// <summary>Upright, and facing along `forward`.</summary>
        public static Rigid Facing(Vector3 position, Vector3 forward)
        {
            float level = MathF.Sqrt(forward.X * forward.X + forward.Z * forward.Z);
            float yaw = level > 0 ? MathF.Atan2(-forward.X, -forward.Z) : 0;
            return new Rigid(position, Quaternion.CreateFromYawPitchRoll(yaw, MathF.Atan2(forward.Y, level), 0));
        }

        /// <summary>Like `Facing`, but neither up nor down.</summary>
        public static Rigid Level(Vector3 position, Vector3 forward) =>
            Facing(position, new Vector3(forward.X, 0, forward.Z));

        public Vector3 Forward => Turn(-Vector3.UnitZ);

        /// <summary>
        /// The same pose in the other handedness: Unity's for the scene's, or the scene's for Unity's.
        /// </summary>
        public Rigid Mirrored => new Rigid(
            new Vector3(Position.X, Position.Y, -Position.Z),
            new Quaternion(-Rotation.X, -Rotation.Y, Rotation.Z, Rotation.W));

        public Matrix4x4 Matrix
        {
            get
            {
                Matrix4x4 matrix = Matrix4x4.CreateFromQuaternion(Rotation);
                matrix.Translation = Position;
                return matrix;
            }
        }

        public Vector3 Turn(Vector3 direction) => Vector3.Transform(direction, Rotation);

        /// <summary>A wish to go right, up and ahead as a direction, with this pose's pitch left out.</summary>
        public Vector3 Heading(Vector3 wish)
        {
            float level = Math.Max(1, MathF.Sqrt(wish.X * wish.X + wish.Z * wish.Z));
            return Level(default, Forward).Turn(new Vector3(wish.X / level, wish.Y, -wish.Z / level));
        }

        public Vector3 Place(Vector3 point) => Position + Turn(point);

        public Rigid Place(in Rigid local) => new Rigid(Place(local.Position), Rotation * local.Rotation);
    }
}
