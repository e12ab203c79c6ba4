using System;
using System.Numerics;

namespace Vrflow.Core
{
    /// <summary>A mouse at work on a cut: a drag slides it, and a click turns it (docs/layers.md).</summary>
    sealed class CutDrag
    {
        // In halves of the screen's height: four points on a screen of 800.
        const float LongestClick = 0.01f;
        static readonly float FaceOn = MathF.Cos(25 * MathF.PI / 180);

        Vector2? last;
        bool dragging;

        /// <summary>`cut` is that of the tool in use, or null. `cursor` is in halves of the screen's height.</summary>
        public void Update(CutPlane cut, PanelLayout screen, Vector2 cursor, bool pressed)
        {
            if (cut == null || !pressed)
            {
                if (last != null && !dragging) cut?.TurnToNextAxis();
                (last, dragging) = (null, false);
                return;
            }
            Vector2 drag = cursor - (last ??= cursor);
            dragging |= drag.Length() >= LongestClick;
            if (!dragging) return;
            cut.Slide(Distance(cut, screen, drag));
            last = cursor;
        }

        static float Distance(CutPlane cut, PanelLayout screen, Vector2 drag)
        {
            Quaternion toCamera = Quaternion.Conjugate(screen.Head.Rotation);
            Vector3 point = Vector3.Transform(cut.PointInScene - screen.Head.Position, toCamera);
            Vector3 normal = Vector3.Transform(cut.NormalInScene, toCamera);
            float halfHeight = -point.Z * screen.Spread;
            float facing = Vector3.Dot(Vector3.Normalize(normal), Vector3.Normalize(point));
            if (Math.Abs(facing) >= FaceOn) return Math.Sign(facing) * drag.Y * halfHeight / normal.Length();
            Vector3 image = (normal - point * normal.Z / point.Z) / halfHeight;
            return (drag.X * image.X + drag.Y * image.Y) / (image.X * image.X + image.Y * image.Y);
        }
    }
}
