using System;
using System.Numerics;

namespace Vrflow.Core
{
    /// <summary>
    /// Where a headset's tracking space lies in the scene, and how large: by walking, turning, riding and enlarging
    /// the world (docs/layers.md, docs/scenery.md). `head` and the hands are in that space, right-handed.
    /// </summary>
    sealed class Travel
    {
        const float WalkingSpeed = 1.5f, SnapTurn = MathF.PI / 6;

        Viewpoint view = Viewpoint.Lobby;
        Rigid? floor;
        Rigid head = Rigid.Identity;
        Vector3 position;
        float yaw;
        (Vector3 Point, float Span)? grasp;
        bool turning;

        public Rigid Feet
        {
            get
            {
                Rigid start = floor ?? PanelLayout.Standing(view);
                return new Rigid(
                    floor?.Position ?? position, Quaternion.CreateFromAxisAngle(Vector3.UnitY, yaw) * start.Rotation);
            }
        }

        /// <summary>Metres of the scene in one of the user's own. It is under 1 while the world is enlarged.</summary>
        public float Size { get; private set; } = 1;

        public bool CanEnlarge => view.Zoom > 1 && floor == null;

        public Rigid Place(in Rigid local) => Feet.Place(new Rigid(Size * local.Position, local.Rotation));

        /// <summary>Another scene leaves the user where they are, unless it starts somewhere else.</summary>
        public void Enter(Viewpoint next, bool elsewhere)
        {
            view = next;
            if (elsewhere || Size * view.Zoom < 1) GoHome();
        }

        public void GoHome() => (position, yaw, Size, grasp) = (view.Stand, 0, 1, null);

        public void StepInside()
        {
            Size = 1 / view.Zoom;
            Pin(head.Position, view.Inside ?? view.Target);
        }

        /// <summary>Call it first for each picture. `ridden` is the floor of a rider's mount, or null.</summary>
        public void Begin(in Rigid head, Rigid? ridden)
        {
            if (ridden.HasValue != floor.HasValue) GoHome();
            (this.head, floor) = (head, ridden);
        }

        /// <summary>`wish` is to the right, up and ahead of the head. Only an enlarged world is climbed in.</summary>
        public void Walk(Vector3 wish, float seconds)
        {
            if (Size == 1) wish.Y = 0;
            if (wish != default) Step(WalkingSpeed * Size * seconds * Place(head).Heading(wish));
        }

        /// <summary>The turn is about the head, which may be far from the tracking space's origin.</summary>
        public void Turn(float stick)
        {
            if (!turning && Math.Abs(stick) > 0.7f)
            {
                Vector3 before = Place(head).Position;
                yaw -= Math.Sign(stick) * SnapTurn;
                Step(before - Place(head).Position);
            }
            turning = Math.Abs(stick) > (turning ? 0.3f : 0.7f);
        }

        /// <summary>The world follows two hands that hold it, and grows as they part. False if they do not.</summary>
        public bool Grasp(bool held, Vector3 left, Vector3 right)
        {
            float apart = Vector3.Distance(left, right);
            if (!(held && CanEnlarge && apart > 0))
            {
                grasp = null;
                return false;
            }
            Vector3 middle = (left + right) / 2;
            (Vector3 point, float span) = grasp ??= (Feet.Place(Size * middle), Size * apart);
            Size = Math.Clamp(span / apart, 1 / view.Zoom, 1);
            Pin(middle, point);
            return true;
        }

        void Step(Vector3 step)
        {
            Vector3 centre = Size < 1 ? view.Target : view.Stand, away = position + step - centre;
            // Hands may have pulled the user past the limit, from where a step must not throw them back.
            float farthest = Math.Max(view.Roam, Vector3.Distance(position, centre));
            position = centre + (away.Length() > farthest ? farthest / away.Length() * away : away);
        }

        void Pin(Vector3 local, Vector3 inScene) => position += inScene - Feet.Place(Size * local);
    }
}
