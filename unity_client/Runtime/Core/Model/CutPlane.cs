using System;
using System.Numerics;

namespace Vrflow.Core
{
    /// <summary>Where this user's slice cuts a volume (docs/layers.md).</summary>
    public sealed class CutPlane
    {
        static readonly float Snap = MathF.Cos(15 * MathF.PI / 180);

        readonly FlowStream stream;
        readonly GridBox box;

        internal CutPlane(Cut start, FlowStream stream, in GridBox box)
        {
            (this.stream, this.box) = (stream, box);
            Normal = Vectors.Unit(start.Normal);
            MoveTo((start.Through - stream.Origin) / stream.Size);
        }

        /// <summary>A point of it, in texture coordinates.</summary>
        public Vector3 Through { get; private set; }

        /// <summary>Of unit length, in the grid's own metres and axes.</summary>
        public Vector3 Normal { get; private set; }

        public Vector3 PointInScene => box.Place(Through);

        /// <summary>What a metre of the grid along the normal is in the scene.</summary>
        public Vector3 NormalInScene => box.Turn(Normal / stream.Size);

        /// <summary>
        /// In texture coordinates, a rectangle that covers all that it cuts. Seen from where the normal points, its
        /// edges run to the right and up.
        /// </summary>
        internal Sheet Rectangle
        {
            get
            {
                Vector3 size = stream.Size, upward = Math.Abs(Normal.Y) < 0.9f ? Vector3.UnitY : -Vector3.UnitZ;
                Vector3 across = Vector3.Normalize(Vector3.Cross(upward, Normal)), up = Vector3.Cross(Normal, across);
                across *= Vector3.Dot(Vector3.Abs(across), size);
                up *= Vector3.Dot(Vector3.Abs(up), size);
                Vector3 middle = size / 2 + Vector3.Dot(Through * size - size / 2, Normal) * Normal;
                return new Sheet((middle - (across + up) / 2) / size, across / size, up / size);
            }
        }

        /// <summary>Puts it through a point of the scene, square to a direction there.</summary>
        public void Place(Vector3 point, Vector3 direction)
        {
            Vector3 rise = Vector3.TransformNormal(direction, Matrix4x4.Transpose(box.Matrix));
            Vector3 normal = Vector3.Normalize(rise / stream.Size);
            if (!float.IsFinite(normal.LengthSquared() + point.LengthSquared())) return;
            Vector3 axis = NearestAxis(normal);
            float along = Vector3.Dot(normal, axis);
            Normal = Math.Abs(along) >= Snap ? axis : Math.Sign(along) * normal;
            MoveTo(box.Project(point));
        }

        /// <summary>Moves it along its normal, by metres of the grid.</summary>
        public void Slide(float distance)
        {
            if (float.IsFinite(distance)) MoveTo(Through + distance * Normal / stream.Size);
        }

        public void TurnToNextAxis()
        {
            Vector3 axis = NearestAxis(Normal);
            Normal = new Vector3(axis.Z, axis.X, axis.Y);
        }

        /// <summary>The distance along a ray of the scene to the part that is within the volume, or infinity.</summary>
        public float Cast(in Beam ray)
        {
            Vector3 start = box.Project(ray.Origin), step = box.Project(ray.At(1)) - start;
            Vector3 across = Normal * stream.Size;
            float distance = Vector3.Dot(Through - start, across) / Vector3.Dot(step, across);
            return distance > 0 && GridBox.Holds(start + distance * step) ? distance : float.PositiveInfinity;
        }

        void MoveTo(Vector3 uvw)
        {
            Vector3 margin = new Vector3(0.5f) / stream.Cells.Vector;
            Through = Vector3.Clamp(uvw, margin, Vector3.One - margin);
        }

        static Vector3 NearestAxis(Vector3 direction)
        {
            Vector3 size = Vector3.Abs(direction);
            if (size.X >= Math.Max(size.Y, size.Z)) return Vector3.UnitX;
            return size.Y >= size.Z ? Vector3.UnitY : Vector3.UnitZ;
        }
    }
}
