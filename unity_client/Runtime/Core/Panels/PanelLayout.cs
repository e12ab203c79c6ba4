using System;
using System.Numerics;

namespace Vrflow.Core
{
    /// <summary>Where the user is, in the scene's axes, and so where panels go.</summary>
    public sealed class PanelLayout
    {
        public const float FlatFieldOfView = 45, RigNearClip = 0.03f, EyeHeight = 1.6f;
        const float FlatHeight = 1.45f, Gap = 0.02f;

        /// <summary>The panels down one side of a flat screen. When it is full, the next lies farther in.</summary>
        struct Column
        {
            public float Inset, Width, FromTop, FromBottom;
        }

        Column leftColumn, rightColumn;

        /// <summary>
        /// In a headset, panels stand round the user's feet. Otherwise they stack in the screen's corners.
        /// </summary>
        public bool Immersive { get; set; }

        public Rigid Feet { get; set; } = Rigid.Identity;
        public Rigid Head { get; set; } = Rigid.Identity;

        /// <summary>
        /// Metres of the scene in one of the user's own. The smaller they are, the larger the scene looks.
        /// </summary>
        public float Size { get; set; } = 1;

        /// <summary>A flat screen's width over its height.</summary>
        public float Aspect { get; set; } = 16f / 9;

        /// <summary>A flat screen's vertical field of view, in degrees.</summary>
        public float FieldOfView { get; set; } = FlatFieldOfView;

        public float NearClip { get; set; } = RigNearClip;

        /// <summary>Half of a flat screen's height, a metre from the eye.</summary>
        internal float Spread => MathF.Tan(FieldOfView * MathF.PI / 360);

        /// <summary>Where a scene wants the user's feet.</summary>
        public static Rigid Standing(Viewpoint view) => Rigid.Level(view.Stand, view.Target - view.Stand);

        /// <summary>The ray through a point of a flat screen, from (-1, -1) at its bottom left to (1, 1).</summary>
        public Beam Through(Vector2 cursor) =>
            new Beam(Head.Position, Head.Turn(new Vector3(cursor.X * Aspect * Spread, cursor.Y * Spread, -1)));

        internal void Begin() => (leftColumn, rightColumn) = (default, default);

        internal Matrix4x4 Place(Panel panel, float height)
        {
            if (Immersive)
                return Centred(
                    Feet.Place(Size * panel.Position), Feet.Place(Size * EyeHeight * Vector3.UnitY),
                    panel.Width, height);
            ref Column column = ref panel.Left ? ref leftColumn : ref rightColumn;
            if (column.Width > 0 && column.FromTop + column.FromBottom + height + 2 * Gap > FlatHeight)
                column = new Column { Inset = column.Inset + column.Width + Gap };
            ref float used = ref panel.Top ? ref column.FromTop : ref column.FromBottom;
            float side = FlatHeight * Aspect / 2 - Gap - column.Inset, edge = FlatHeight / 2 - Gap - used;
            (used, column.Width) = (used + height + Gap, Math.Max(column.Width, panel.Width));
            return OnScreen(panel.Left ? -side : side - panel.Width, panel.Top ? edge : height - edge);
        }

        /// <summary>Just under the middle of the view, for what must not be missed.</summary>
        internal Matrix4x4 InView(float width, float height) => Immersive
            ? Centred(Head.Place(Size * new Vector3(0, -0.25f, -0.9f)), Head.Position, width, height)
            : OnScreen(-width / 2, height + Gap - FlatHeight / 2);

        Matrix4x4 Centred(Vector3 centre, Vector3 eye, float width, float height) =>
            Matrix4x4.CreateTranslation(-width / 2, height / 2, 0) * Matrix4x4.CreateScale(Size)
            * Rigid.Facing(centre, centre - eye).Matrix;

        Matrix4x4 OnScreen(float left, float top)
        {
            float distance = 3 * NearClip, scale = 2 * distance * Spread / FlatHeight;
            Matrix4x4 matrix = Matrix4x4.CreateScale(scale);
            matrix.Translation = new Vector3(scale * left, scale * top, -distance);
            return matrix * Head.Matrix;
        }
    }
}
