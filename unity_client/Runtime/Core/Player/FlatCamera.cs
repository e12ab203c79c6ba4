using System;
using System.Numerics;

namespace Vrflow.Core
{
    /// <summary>A flat screen's camera. It orbits the scene's target, or looks through a rider's eyes.</summary>
    sealed class FlatCamera
    {
        const float TurnRate = 2, ZoomStep = 0.9f, SteepestPitch = 1.55f, ZoomRange = 50;
        const float RiderFieldOfView = 60, RiderEyeHeight = 1.65f, FirstPitch = -25 * MathF.PI / 180;

        Vector3 target, toEye;
        Vector2 look;
        float zoom = 1;
        bool outside;

        public Rigid Pose { get; private set; }

        public bool Riding { get; private set; }

        /// <summary>Vertical, in degrees.</summary>
        public float FieldOfView => Riding ? RiderFieldOfView : PanelLayout.FlatFieldOfView;

        public void Reset(Viewpoint view) =>
            (target, toEye, zoom, look) = (view.Target, view.Eye - view.Target, 1, new Vector2(0, FirstPitch));

        public void SwitchView() => outside = !outside;

        /// <summary>`floor` is a rider's, or null. `drag` is in halves of the screen, and `notches` zoom.</summary>
        public void Update(Rigid? floor, Vector2 drag, int notches)
        {
            Riding = floor != null && !outside;
            drag *= TurnRate;
            if (Riding)
            {
                look = new Vector2(look.X - drag.X, Math.Clamp(look.Y + drag.Y, -SteepestPitch, SteepestPitch));
                Pose = floor.Value.Place(
                    new Rigid(RiderEyeHeight * Vector3.UnitY, Quaternion.CreateFromYawPitchRoll(look.X, look.Y, 0)));
                return;
            }
            if (drag != default) Orbit(drag);
            zoom = Math.Clamp(zoom * MathF.Pow(ZoomStep, notches), 1 / ZoomRange, ZoomRange);
            Pose = Rigid.Facing(target + zoom * toEye, -toEye);
        }

        void Orbit(Vector2 drag)
        {
            float distance = toEye.Length(), yaw = MathF.Atan2(toEye.X, toEye.Z) - drag.X;
            float pitch = Math.Clamp(MathF.Asin(toEye.Y / distance) - drag.Y, -SteepestPitch, SteepestPitch);
            toEye = Vector3.Transform(distance * Vector3.UnitZ, Quaternion.CreateFromYawPitchRoll(yaw, -pitch, 0));
        }
    }
}
